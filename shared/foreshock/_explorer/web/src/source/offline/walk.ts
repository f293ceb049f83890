// Carries a change down the labelled edges, in the order and with the precedence of _impact/propagation.py.

import type { AffectedNode, Evidence, Verdict } from "../types";
import { depthFirst } from "./depthFirst";
import { cautions, flow } from "./drift";
import { type Estate, type LabelChunk, ROWS } from "./format";
import { Reader, type Reason, type Shift } from "./reader";
import { react } from "./shapes";
import type { Snapshot } from "./snapshot";

const GRAVEST_FIRST: Verdict[] = ["breaks", "unproven", "blocked", "drifts", "reshaped", "reads"];
const MOST_ROUNDS = 4;

export class Walk {
  readonly shifts = new Map<number, Shift>();
  readonly found = new Map<number, AffectedNode>();
  /** Whether a full refresh of a node that it has met could make a difference. */
  metStored = false;
  private readonly named: (text: string) => string;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly estate: Estate,
    private readonly asksWhoReads: boolean,
    private readonly renamedTo: string | null,
    private readonly refreshing = false,
  ) {
    const standIn = new RegExp(estate.newName, "gi");
    this.named = renamedTo ? (text) => text.replace(standIn, () => renamedTo) : (text) => text;
  }

  /** Nearest first. */
  async from(start: number, shift: Shift): Promise<AffectedNode[]> {
    const { children } = this.estate;
    const order = depthFirst([start], (node) => children[node]!).reverse().filter((node) => node !== start);
    const reached = new Set(children[start]);
    this.shifts.set(start, shift);
    // Only jobs that read what they write, or what comes of it, leave anything for another round.
    for (let round = 0; round < MOST_ROUNDS && reached.size; round++) {
      for (const node of order) {
        if (!reached.delete(node)) continue;
        const chunk = await this.snapshot.chunk<LabelChunk>("labels", node);
        if (this.visit(node, chunk)) children[node]!.forEach((child) => reached.add(child));
      }
    }
    const rank = (node: AffectedNode) => GRAVEST_FIRST.indexOf(node.verdict);
    return [...this.found.values()].sort((a, b) => a.depth - b.depth || rank(a) - rank(b) || (a.id < b.id ? -1 : 1));
  }

  private is(node: number, trait: string): boolean {
    return this.estate.traits[node]!.includes(trait);
  }

  private facts(node: number) {
    return this.estate.nodes[node]!;
  }

  private readonly name = (node: number) => this.facts(node)[1];

  /** Judges a node, and says whether anything is passed on to its readers. */
  private visit(node: number, chunk: LabelChunk): boolean {
    const labels = chunk.labels[node % this.snapshot.head.chunk]!;
    this.metStored ||= !!labels.refreshed;
    const effects = this.refreshing && labels.refreshed ? { ...labels.effects, ...labels.refreshed } : labels.effects;
    const reader = new Reader({ ...labels, effects }, chunk.texts, this.name, this.named);
    for (const [input] of reader.labels.inputs ?? []) {
      const shift = this.shifts.get(input);
      if (shift && !shift.via.includes(node)) reader.inputs.set(input, shift);
    }
    const { reasons, shift } = this.judge(node, reader);
    if (reasons.length) this.conclude(node, reader, reasons, shift);
    if (this.is(node, "j")) {
      shift.relays = this.is(node, "w") && Boolean(shift.shape || shift.drifted.size);
      shift.touched = [];
      shift.drifted = new Set(this.is(node, "d") && shift.drifted.has(ROWS) ? [ROWS] : []);
    }
    const passes = isChanged(shift) || shift.stoppedBy !== undefined || shift.doubted !== undefined;
    if (!passes || this.is(node, "t")) return false;
    const before = this.shifts.get(node);
    this.shifts.set(node, shift);
    return !before || signature(before) !== signature(shift);
  }

  private judge(node: number, reader: Reader): { reasons: Reason[]; shift: Shift } {
    const to = this.renamedTo;
    const rename = to ? { to, taken: () => this.taken(node, reader, to) } : null;
    const { reasons: shaped, drifted, shape, touched } = react(reader, rename);
    const values = [...reader.inputs.values()].some(isChanged) ? flow(reader, this.shifts) : null;
    let reasons = [...this.lostInputs(reader), ...shaped, ...cautions(reader), ...this.inherited(reader)];
    if (values?.reason) reasons.push(this.is(node, "f") ? this.written(reader, values.reason) : values.reason);
    if (this.asksWhoReads) {
      if (!reasons.length && values?.named) reasons = [values.named];
      reasons = reasons.map((reason) => (reason.verdict === "drifts" ? { ...reason, verdict: "reads" } : reason));
    }
    return { reasons, shift: { via: [], shape, touched, drifted: new Set([...drifted, ...(values?.drifted ?? [])]) } };
  }

  /** Whether a name is that of a column which the reader has or could see. */
  private taken(node: number, reader: Reader, name: string): boolean {
    const tables = [node, ...(reader.labels.inputs ?? []).map(([input]) => input)];
    const columns = tables.flatMap((table) => this.estate.columns[table]!);
    return columns.some((each) => each.toLowerCase() === name.toLowerCase());
  }

  /** A table that jobs fill drifts by way of those jobs. */
  private written(reader: Reader, reason: Reason): Reason {
    const changed = [...reader.inputs.keys()];
    const jobs = changed.filter((input) => this.is(input, "w"));
    const inputs = jobs.length ? jobs : changed;
    const message = `it can change with what ${inputs.map(this.name).join(" and ")} writes`;
    return { ...reader.about(reason.verdict, inputs[0]!, message), inputs };
  }

  private lostInputs(reader: Reader): Reason[] {
    return (reader.labels.inputs ?? []).flatMap(([input, , needed, inlined]): Reason[] => {
      const shift = reader.inputs.get(input);
      if (shift?.dropped && needed) {
        const message = `it reads ${this.name(input)}, which would no longer exist`;
        return [reader.about("breaks", input, message, "read another table, or keep that one")];
      }
      return shift?.faults && inlined ? [{ verdict: "breaks", inputs: [input], evidence: shift.faults }] : [];
    });
  }

  private inherited(reader: Reader): Reason[] {
    const reasons: Reason[] = [];
    for (const [input, { doubted, stoppedBy }] of reader.inputs) {
      if (doubted !== undefined) {
        const cause = this.name(doubted);
        const message = `it is downstream of ${cause}, which is unproven`;
        reasons.push(reader.about("unproven", input, message, `settle ${cause}`));
      }
      if (stoppedBy !== undefined) {
        reasons.push(reader.about("blocked", input, `it is downstream of ${this.name(stoppedBy)}, which breaks`));
      }
    }
    return reasons;
  }

  private conclude(node: number, reader: Reader, reasons: Reason[], shift: Shift): void {
    const verdict = GRAVEST_FIRST.find((each) => reasons.some((reason) => reason.verdict === each))!;
    const gravest = reasons.filter((reason) => reason.verdict === verdict);
    const inputs = gravest.flatMap((reason) => reason.inputs).filter((input) => reader.inputs.has(input));
    const above = (input: number) => reader.inputs.get(input)!;
    const nearest = inputs.toSorted((a, b) => above(a).via.length - above(b).via.length)[0];
    shift.via = nearest === undefined ? [] : [...above(nearest).via, nearest];
    const evidence = distinct(gravest.flatMap((reason) => reason.evidence));
    const columns = this.columns(node, reader, verdict, shift);
    shift.stoppedBy = [...reader.inputs.values()].find((each) => each.stoppedBy !== undefined)?.stoppedBy;
    if (verdict === "breaks") {
      // A broken model keeps its old table.
      Object.assign(shift, { shape: "", touched: [], drifted: new Set(), stoppedBy: node });
      if (this.is(node, "i")) shift.faults = evidence;
    } else if (verdict === "unproven") {
      const doubts = inputs.map((input) => above(input).doubted);
      shift.doubted = doubts.includes(undefined) ? node : (doubts[0] ?? node);
      if (this.is(node, "o") && !this.is(node, "j")) Object.assign(shift, { shape: "", touched: [] });
    }
    const [id, name, tool, type, owner_team] = this.facts(node);
    const via = shift.via.map((step) => this.facts(step)[0]);
    const is_advisory = this.is(node, "a");
    this.found.set(node, { id, name, tool, type, depth: via.length, verdict, owner_team, columns, evidence, via, is_advisory });
  }

  /** The node's own columns that the change reaches, or those that it reads if that is none. */
  private columns(node: number, reader: Reader, verdict: Verdict, shift: Shift): string[] {
    const hit = (reader.labels.flows ?? []).filter(([input, column]) => {
      const above = reader.inputs.get(input);
      return above && column !== ROWS && (above.drifted.has(column) || above.touched.includes(column));
    });
    const read = [...new Set(hit.filter(([, , , , unnamed]) => !unnamed).map(([, column]) => column))];
    if (this.is(node, "t")) return read;
    const spelled = new Map(this.estate.columns[node]!.map((column) => [column.toLowerCase(), column]));
    const fed = () => hit.flatMap(([, , targets]) => targets).filter((target) => target !== ROWS);
    const names = new Set(verdict === "breaks" ? fed() : [...shift.drifted, ...shift.touched]);
    const own = [...spelled].filter(([lower]) => names.has(lower) || names.has(ROWS)).map(([, column]) => column);
    own.push(...[...names].filter((each) => each !== ROWS && !spelled.has(each)).sort());
    return own.length ? own : read;
  }
}

function isChanged(shift: Shift): boolean {
  return Boolean(shift.shape || shift.drifted.size || shift.relays || shift.faults);
}

function signature({ via, shape, drifted, stoppedBy, doubted, relays }: Shift): string {
  return JSON.stringify([via, shape, [...drifted].sort(), stoppedBy, doubted, relays]);
}

function distinct(evidence: Evidence[]): Evidence[] {
  if (evidence.length < 2) return evidence;
  return [...new Map(evidence.map((each) => [`${each.file}\t${each.line}\t${each.message}`, each])).values()];
}
