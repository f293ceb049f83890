// The rows of the finder. Only what is open becomes a row, and long lists are cut into pages.
import type { ColumnRef, NodeSummary } from "../source/types";

export type Row = { key: string; level: number; label: string; note: string } & (
  | { kind: "branch"; open: boolean; dag?: string }
  | { kind: "node"; id: string }
  | { kind: "dag"; dag: string }
  | { kind: "column"; column: ColumnRef }
  | { kind: "more"; of: string }
);

interface Branch {
  key: string;
  label: string;
  size: number;
  dag?: string;
  children: (Branch | NodeSummary)[];
}

export const PAGE = 50;
const SECTIONS = ["Models", "Sources", "Contracts", "DAGs", "Other consumers"];
const SECTION_OF: Record<string, string> = {
  model: "Models",
  snapshot: "Models",
  source: "Sources",
  seed: "Sources",
  contract: "Contracts",
  task: "DAGs",
};
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

export function grouped<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function sectionOf({ type, parents }: NodeSummary): string {
  if (type === "table") return parents.length ? "Other consumers" : "Sources";
  return SECTION_OF[type] ?? "Other consumers";
}

const groupOf = (node: NodeSummary) => node.group || `${node.type}s`;

export const branchesAbove = (node: NodeSummary) => [sectionOf(node), `${sectionOf(node)}/${groupOf(node)}`];

export function treeOf(nodes: NodeSummary[]): Branch[] {
  const sections = grouped(nodes, sectionOf);
  return SECTIONS.filter((name) => sections.has(name)).map((name) => {
    const members = sections.get(name) ?? [];
    const children = [...grouped(members, groupOf)]
      .sort(([a], [b]) => byText(a, b))
      .map(([label, leaves]) => ({
        key: `${name}/${label}`,
        label,
        size: leaves.length,
        dag: name === "DAGs" ? label : undefined,
        children: leaves.sort((a, b) => byText(a.name, b.name)),
      }));
    return { key: name, label: name, size: name === "DAGs" ? children.length : members.length, children };
  });
}

function nodeRow({ id, name, group }: NodeSummary, level: number, note = ""): Row {
  const label = level > 1 && name.startsWith(`${group}.`) ? name.slice(group.length + 1) : name;
  return { kind: "node", key: `node/${id}`, id, label, level, note };
}

function moreRow(of: string, level: number, left: number): Row[] {
  return left > 0 ? [{ kind: "more", key: `more/${of}`, of, level, label: `${left} more…`, note: "" }] : [];
}

/** `shown` says how many children each open branch shows. */
export function openRows(items: Branch["children"], shown: Map<string, number>, level = 1): Row[] {
  return items.flatMap((item): Row[] => {
    if ("id" in item) return [nodeRow(item, level)];
    const { key, label, dag, size, children } = item;
    const count = shown.get(key) ?? 0;
    const row: Row = { kind: "branch", key, label, dag, level, note: String(size), open: count > 0 };
    if (!count) return [row];
    const below = openRows(children.slice(0, count), shown, level + 1);
    return [row, ...below, ...moreRow(key, level + 1, children.length - count)];
  });
}

/** DAGs and nodes that have every word of `text`: whole names first, then beginnings, then the shortest. */
export function foundRows(nodes: NodeSummary[], text: string, count: number): Row[] {
  const wanted = text.toLowerCase();
  const words = wanted.split(/\s+/);
  const matches = (name: string) => words.every((word) => name.toLowerCase().includes(word));
  const rank = ({ label }: Row) => (label.toLowerCase().startsWith(wanted) ? 0 : matches(label) ? 1e3 : 2e3) + label.length;
  const dags = new Set(nodes.filter(({ type }) => type === "task").map(({ group }) => group));
  const rows = [
    ...[...dags].filter(matches).map((dag): Row => ({ kind: "dag", key: `dag/${dag}`, dag, label: dag, level: 1, note: "DAG" })),
    ...nodes.filter(({ name, group }) => matches(`${group}.${name}`)).map((node) => nodeRow(node, 1, node.type)),
  ].sort((a, b) => rank(a) - rank(b));
  return [...rows.slice(0, count), ...moreRow("", 1, rows.length - count)];
}
