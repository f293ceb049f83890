// What each mode is about, before anything is folded or placed.
import type { AffectedNode, ColumnEdge, ColumnRef, Direction, Drop, NodeSummary, Position, Role } from "../source/types";
import { positionsOf } from "../state/report";
import { gravity } from "./verdicts";

export type Side = "upstream" | "downstream";
type Nodes = Map<string, NodeSummary>;

export interface Link {
  from: string;
  to: string;
  fromColumn?: string;
  toColumn?: string;
  /** `folded` leads to a "+37 more"; `indirect` to a node that is affected without being a known child. */
  kind: Role | "table" | "folded" | "indirect";
}

export interface Subject {
  roots: string[];
  sides: Side[];
  depth: number;
  /** By side, the links that leave each node. */
  links: Record<Side, Map<string, Link[]>>;
  /** Nodes with lower values are the last to be folded away. */
  urgency: Map<string, number>;
  columns: Map<string, Set<string>>;
  findings: Map<string, AffectedNode>;
  drops: Map<string, Position>;
}

export function append<K, T>(lists: Map<K, T[]>, key: K, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

function indexed(all: Link[]): Subject["links"] {
  const links: Subject["links"] = { upstream: new Map(), downstream: new Map() };
  for (const link of all) {
    append(links.upstream, link.to, link);
    append(links.downstream, link.from, link);
  }
  return links;
}

const estates = new WeakMap<Nodes, Subject["links"]>();

function estateLinks(nodes: Nodes): Subject["links"] {
  const links = estates.get(nodes) ?? indexed([...nodes.values()].flatMap((node) => parentLinks(node, (id) => nodes.has(id))));
  estates.set(nodes, links);
  return links;
}

function parentLinks(node: NodeSummary, isWanted: (id: string) => boolean): Link[] {
  return node.parents.filter(isWanted).map((from) => ({ from, to: node.id, kind: "table" }));
}

function around(nodes: Nodes, roots: string[], links: Subject["links"]): Subject {
  return {
    roots: [...new Set(roots)].filter((id) => nodes.has(id)),
    sides: ["upstream", "downstream"],
    depth: Infinity,
    links,
    urgency: new Map(),
    columns: new Map(),
    findings: new Map(),
    drops: new Map(),
  };
}

export function lineageSubject(nodes: Nodes, centres: string[], direction: Direction, depth: number): Subject {
  const subject = around(nodes, centres, estateLinks(nodes));
  return { ...subject, depth, sides: direction === "both" ? subject.sides : [direction] };
}

/** The edges are already those of the wanted direction and depth. */
export function columnsSubject(nodes: Nodes, centres: string[], chosen: ColumnRef[], edges: ColumnEdge[]): Subject {
  const columns = new Map<string, Set<string>>();
  const list = (node: string, column: string) => columns.set(node, (columns.get(node) ?? new Set<string>()).add(column));
  for (const { node, column } of chosen) list(node, column);
  const links: Link[] = [];
  for (const { from, to, role } of edges) {
    if (!nodes.has(from.node) || !nodes.has(to.node)) continue;
    const toColumn = role === "rows" ? undefined : (to.column ?? undefined);
    list(from.node, from.column);
    if (toColumn !== undefined) list(to.node, toColumn);
    links.push({ from: from.node, fromColumn: from.column, to: to.node, toColumn, kind: role });
  }
  const roots = chosen.length ? chosen.map(({ node }) => node) : centres;
  const urgency = new Map(links.filter(({ kind }) => kind === "value").flatMap(({ from, to }) => [[from, -1], [to, -1]]));
  return { ...around(nodes, roots, indexed(links)), columns, urgency };
}

export function impactSubject(nodes: Nodes, centres: string[], affected: AffectedNode[], planned: Drop[]): Subject {
  const drops = positionsOf(planned.filter(({ id }) => nodes.has(id)));
  // The way from a contract starts at its source, which is one step further out here.
  const contracts = centres.filter((id) => nodes.get(id)?.type === "contract");
  const shown = affected.filter(({ id }) => nodes.has(id));
  const findings = new Map(shown.map((finding) => [finding.id, { ...finding, via: [...contracts, ...finding.via] }]));
  const urgency = new Map<string, number>(centres.map((id) => [id, 0]));
  // The way to a grave verdict is as urgent as the verdict.
  for (const { id, via, verdict } of findings.values()) {
    for (const step of [...via, id]) urgency.set(step, Math.min(urgency.get(step) ?? Infinity, gravity(verdict)));
  }
  // A model to drop is folded away only after all that merely drift.
  for (const step of [...drops.keys()].flatMap((id) => [...(findings.get(id)?.via ?? []), id])) {
    urgency.set(step, Math.min(urgency.get(step) ?? Infinity, gravity("blocked")));
  }
  const links = waysOut(nodes, centres, [...findings.values()]);
  const drawn = new Set([...centres, ...links.map(({ to }) => to)]);
  const others = [...drops].filter(([id]) => !drawn.has(id));
  links.push(...others.flatMap(([id, position]) => centres.map((centre) => shortcut(nodes, centre, id, position))));
  return { ...around(nodes, centres, indexed(links)), urgency, findings, drops };
}

/** Ties a model of the plan to the centre, leaving out whatever lies between. */
function shortcut(nodes: Nodes, centre: string, id: string, position: Position): Link {
  const [from, to] = position === "upstream" ? [id, centre] : [centre, id];
  return { from, to, kind: nodes.get(to)?.parents.includes(from) ? "table" : "indirect" };
}

/** Only links that lead away from the change, so that the nearest consumers are drawn nearest. */
function waysOut(nodes: Nodes, centres: string[], findings: AffectedNode[]): Link[] {
  const ways = new Map<string, string[]>();
  for (const { via } of findings) via.forEach((id, index) => ways.has(id) || ways.set(id, via.slice(0, index)));
  for (const { id, via } of findings) ways.set(id, via);
  const steps = (id: string) => (centres.includes(id) ? 0 : Math.max(ways.get(id)?.length ?? Infinity, 1));
  return [...ways].flatMap(([id, via]): Link[] => {
    const node = nodes.get(id);
    if (!node || steps(id) === 0) return [];
    const isNearer = (other: string) => nodes.has(other) && steps(other) < steps(id);
    const direct = parentLinks(node, isNearer);
    const from = via.findLast(isNearer) ?? centres[0];
    return direct.length || from === undefined ? direct : [{ from, to: id, kind: "indirect" }];
  });
}
