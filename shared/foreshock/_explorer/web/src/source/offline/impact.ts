import { type ChangeKind, type Impact, type Question, type RefreshPlan, SourceError } from "../types";
import { type Estate, ROWS } from "./format";
import { plan } from "./plan";
import type { Shift } from "./reader";
import type { Snapshot } from "./snapshot";
import { Walk } from "./walk";

/** A new type or a new column can do too many things for each to be labelled beforehand. */
export const CHANGES: ChangeKind[] = ["drop", "rename", "logic"];

const ASK = "Ask `foreshock impact` or `foreshock serve`.";
const NO_PLAN: RefreshPlan = { drop: [], absorbs: [], rebuilds: [], tests: [], exposures: [], commands: [], warnings: [] };

export async function impact(snapshot: Snapshot, question: Question): Promise<Impact> {
  const { column, change } = question;
  if (change && !CHANGES.includes(change)) throw refusal(`This file cannot judge \`${change}\`. ${ASK}`);
  const node = snapshot.number(question.node);
  const estate = await snapshot.part<Estate>("estate");
  if (estate.landings[node]) return ofContract(snapshot, estate, node, question);
  const table = { name: snapshot.head.nodes[node]![1], columns: estate.columns[node]! };
  const to = change === "rename" ? newName(question.to) : null;
  const shift: Shift = { via: [], shape: "", touched: [], drifted: new Set() };
  if (column !== null) Object.assign(shift, columnShift(table, column, change, to));
  else if (change === "drop" || change === "rename") shift.dropped = true;
  else shift.drifted.add(ROWS);
  const walk = (refreshing: boolean) => new Walk(snapshot, estate, change === null, column === null ? null : to, refreshing);
  const asked = walk(false);
  const affected_nodes = await asked.from(node, shift);
  const final = shift.shape && asked.metStored ? walk(true) : asked;
  if (final !== asked) await final.from(node, shift);
  const changed = [...shift.drifted, ...shift.touched].filter((each) => each !== to?.toLowerCase());
  const refresh = await plan(snapshot, estate, { start: node, columns: changed, asked, final });
  const notes = shift.shape ? (estate.notes[`${node}-${shift.shape.slice(1)}`] ?? []) : [];
  return { affected_nodes, notes, refresh };
}

/** As in _impact/what_if.py, the change starts at the source. */
async function ofContract(snapshot: Snapshot, estate: Estate, contract: number, question: Question): Promise<Impact> {
  const { column: field } = question;
  const fields = Object.entries(estate.landings[contract]!);
  const found = fields.find(([name]) => name === field) ?? fields.find(([name]) => name.toLowerCase() === field?.toLowerCase());
  if (field !== null && !found) throw refusal(`This file knows no field \`${field}\`. ${ASK}`);
  const places = found?.[1][0] ?? estate.children[contract]!.map((source) => [source, ""] as const);
  const notes = found ? [found[1][1]] : [];
  if (!places[0]) return { affected_nodes: [], notes, refresh: NO_PLAN };
  const [source, column] = places[0];
  if (places.length > 1 || column === null) {
    throw refusal([...notes, "This file judges only a change that lands in one column or one table.", ASK].join(" "));
  }
  return { ...(await impact(snapshot, { ...question, node: snapshot.id(source), column: column || null })), notes };
}

function columnShift(
  table: { name: string; columns: string[] },
  typed: string,
  change: ChangeKind | null,
  to: string | null,
): Partial<Shift> {
  const column = typed.toLowerCase();
  const names = table.columns.map((each) => each.toLowerCase());
  const alike = table.columns.filter((each) => each.toLowerCase() === column);
  if (!alike.length) throw refusal(`This file knows no column \`${typed}\` of ${table.name}. ${ASK}`);
  if (to && names.includes(to.toLowerCase())) throw refusal(`${table.name} already has a column \`${to}\`.`);
  // A struct's fields follow it, as `column.field`.
  const within = names.filter((each) => `${each}.`.startsWith(`${column}.`));
  if (change !== "drop" && change !== "rename") return { drifted: new Set(within) };
  const key = alike.length === 1 ? column : (alike.find((each) => each === typed) ?? alike[0]);
  const touched = to ? [...within, to.toLowerCase()] : within;
  return { shape: `${to ? "~" : "-"}${key}`, touched, drifted: new Set() };
}

function newName(typed: string | null): string {
  const name = (typed ?? "").trim().replace(/^(["`])(.*)\1$/, "$2");
  if (!name) throw refusal("A rename needs the new name.");
  if (!/^[\p{L}_][\p{L}\p{N}_$]*$/u.test(name)) throw refusal(`This file can judge only a plain new name. ${ASK}`);
  return name;
}

function refusal(message: string): SourceError {
  return new SourceError(message, "refused");
}
