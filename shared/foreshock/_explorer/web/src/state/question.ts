import type { Question, Source } from "../source/types";
import type { Change, Place } from "./place";

export const CHANGE_LABELS: Record<Change, string> = {
  drop: "Drop",
  rename: "Rename",
  retype: "Retype",
  add: "Add",
  logic: "Change logic",
  reads: "Who reads it",
};

const OF_A_TABLE: Change[] = ["drop", "logic", "reads"];

export function changesFor(source: Source, place: Place): Change[] {
  const all: Change[] = [...source.changes, "reads"];
  return place.columns.length ? all : all.filter((change) => OF_A_TABLE.includes(change));
}

export const needsTarget = (change: Change) => change === "rename" || change === "retype";

/** What Impact mode asks, or else what the person must still choose. */
export function questionOf(source: Source, place: Place, node: string): Question | string {
  const { change, to } = place;
  const column = place.columns[0] ?? null;
  if (!changesFor(source, place).includes(change)) {
    return column ? "This page cannot judge that kind of change. Pick another." : "Pick a column for this change.";
  }
  if (needsTarget(change) && !to) return `Type the new ${change === "rename" ? "name" : "type"} and press Enter.`;
  return { node, column, change: change === "reads" ? null : change, to: needsTarget(change) ? to : null };
}

export function inWords({ column, change, to }: Question, table = ""): string {
  const subject = [table, column].filter(Boolean).join(".") || "the table";
  if (change === null) return `readers of ${subject}`;
  if (change === "logic") return `change the logic of ${subject}`;
  return `${change} ${subject}${to ? ` to ${to}` : ""}`;
}
