// The list of affected consumers, for the screen and as Markdown.
import type { AffectedNode, Drop, Evidence, Impact, Verdict } from "../source/types";
import type { Grouping } from "./place";
import { grouped } from "./tree";

export const VERDICTS: Record<Verdict, string> = {
  breaks: "Its SQL will fail",
  unproven: "It could not be shown to be safe",
  blocked: "Something that it needs will fail",
  drifts: "It will run, but its values or rows may change",
  reshaped: "It will run, but its columns will change",
  reads: "It reads this",
};

export const ONLY_A_WARNING = "only a warning";

export const isTest = ({ type }: AffectedNode) => type === "test" || type === "unit_test";

/** Nearest first, both the groups and what is in them. */
export function groupsOf(affected: AffectedNode[], by: Grouping): [string, AffectedNode[]][] {
  const nearest = affected.toSorted((a, b) => a.depth - b.depth);
  return [...grouped(nearest, (node) => (by === "tool" ? node.tool || "other" : node.owner_team || "No owner"))];
}

export const positionsOf = (drops: Drop[]) => new Map(drops.map(({ id, position }) => [id, position]));

export const placeOf = ({ file, line }: Evidence) => (file && line ? `${file}:${line}` : file);

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const oneLine = (text: string) => text.replace(/\s+/g, " ");
const escaped = (text: string) => oneLine(text).replace(/[\\`*_[\]<>|&~#!$@]/g, "\\$&");

function markdownRow(node: AffectedNode): string {
  const why = node.evidence.map((item) => [placeOf(item), item.message].filter(Boolean).join(": ")).join("; ");
  const verdict = node.is_advisory ? `${node.verdict} (${ONLY_A_WARNING})` : node.verdict;
  const cells = [node.name, node.type, verdict, String(node.depth), node.owner_team ?? "", why];
  return `| ${cells.map(escaped).join(" | ")} |`;
}

export function asMarkdown(title: string, impact: Impact, by: Grouping): string {
  const head = "| Consumer | Type | Verdict | Steps | Owner | Why |\n|---|---|---|---|---|---|";
  const tables = groupsOf(impact.affected_nodes, by).map(
    ([name, nodes]) => `### ${escaped(name)}\n\n${head}\n${nodes.map(markdownRow).join("\n")}`,
  );
  const body = tables.length ? tables : ["No known consumer is affected."];
  return [`## Impact: ${escaped(title)}`, ...body, ...impact.notes.map((note) => `Note: ${escaped(note)}`)].join("\n\n") + "\n";
}
