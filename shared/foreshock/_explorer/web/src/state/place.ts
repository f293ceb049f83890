// Everything that decides what is on screen lives in the URL, so that a view can be shared.
import { useMemo, useSyncExternalStore } from "react";
import type { ChangeKind, Direction } from "../source/types";

export type Mode = "lineage" | "columns" | "impact" | "breaks";
export type Grouping = "tool" | "owner";
export type Change = ChangeKind | "reads";

export interface Place {
  mode: Mode;
  node: string | null;
  dag: string | null;
  task: string | null;
  inspect: string | null;
  direction: Direction;
  depth: number;
  /** Of the centre. */
  columns: string[];
  change: Change;
  to: string | null;
  group: Grouping;
  list: "consumers" | "plan";
}

export const ALL_STEPS = 9999;

const listeners = new Set<() => void>();

function parse(search: string): Place {
  const query = new URLSearchParams(search);
  const text = (name: string) => query.get(name) || null;
  const oneOf = <T extends string>(name: string, usual: T, ...others: T[]) =>
    others.find((value) => value === query.get(name)) ?? usual;
  const depth = Number(query.get("depth"));
  return {
    mode: oneOf<Mode>("mode", "lineage", "columns", "impact", "breaks"),
    node: text("node"),
    dag: text("dag"),
    task: text("task"),
    inspect: text("inspect"),
    direction: oneOf<Direction>("direction", "both", "upstream", "downstream"),
    depth: Number.isInteger(depth) && depth > 0 ? Math.min(depth, ALL_STEPS) : 2,
    columns: [...new Set(query.getAll("column"))].filter(Boolean),
    change: oneOf<Change>("change", "drop", "rename", "retype", "add", "logic", "reads"),
    to: text("to"),
    group: oneOf<Grouping>("group", "tool", "owner"),
    list: oneOf<Place["list"]>("list", "consumers", "plan"),
  };
}

const USUAL = parse("");

function spell({ columns, ...rest }: Place): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(rest)) {
    if (value && value !== USUAL[name as keyof Place]) query.set(name, String(value));
  }
  for (const column of columns) query.append("column", column);
  return query.toString();
}

export function go(changes: Partial<Place>): void {
  const here = parse(location.search);
  const query = spell({ ...here, ...changes });
  if (query === spell(here)) return;
  const url = new URL(location.href);
  url.search = query;
  history.pushState(null, "", url);
  listeners.forEach((tell) => tell());
}

/** Opens on that query, unless the address has one of its own. */
export function startAt(query: string): void {
  if (location.search) return;
  const url = new URL(location.href);
  url.search = query;
  history.replaceState(null, "", url);
}

function moveTo(changes: Partial<Place>): void {
  const { mode } = parse(location.search);
  const kept = mode === "breaks" ? "lineage" : mode;
  go({ node: null, dag: null, task: null, inspect: null, columns: [], to: null, mode: kept, ...changes });
}

export const inspect = (id: string | null) => go({ inspect: id });
export const centreOn = (node: string | null) => moveTo({ node });
export const centreOnDag = (dag: string) => moveTo({ dag, mode: "lineage" });

export function followColumn(node: string, ...columns: string[]): void {
  moveTo({ node, columns, mode: parse(location.search).mode === "impact" ? "impact" : "columns" });
}

function subscribe(tell: () => void): () => void {
  listeners.add(tell);
  addEventListener("popstate", tell);
  return () => {
    listeners.delete(tell);
    removeEventListener("popstate", tell);
  };
}

export function usePlace(): Place {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => parse(search), [search]);
}
