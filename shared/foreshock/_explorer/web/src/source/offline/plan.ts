// Picks, orders and joins the engine's pieces of a refresh plan, as _refresh/planning.py does.

import type { Drop, Position, RefreshPlan, Verdict } from "../types";
import { depthFirst } from "./depthFirst";
import { type Estate, EVERY, type LabelChunk, type PlanPieces, type Step } from "./format";
import type { Snapshot } from "./snapshot";
import type { Walk } from "./walk";

interface Walked {
  start: number;
  /** Those of `start` that change. */
  columns: string[];
  /** The change in an ordinary run, and once incremental models get their full refresh. */
  asked: Walk;
  final: Walk;
}

const inDoubt = (verdict?: Verdict) => verdict === "breaks" || verdict === "unproven" || verdict === "blocked";
const filled = (text: string, part: string) => text.replace(/\{\}(?!.*\{\})/s, () => part);

export async function plan(snapshot: Snapshot, estate: Estate, walked: Walked): Promise<RefreshPlan> {
  return new Planner(snapshot, estate, await snapshot.part<PlanPieces>("plan"), walked).plan();
}

class Planner {
  private readonly isGone: boolean;
  private readonly reached = new Set<number>();
  private readonly order: number[];

  constructor(
    private readonly snapshot: Snapshot,
    private readonly estate: Estate,
    private readonly pieces: PlanPieces,
    private readonly walked: Walked,
  ) {
    const { start, asked, final } = walked;
    this.isGone = !!final.shifts.get(start)!.dropped;
    if (!this.isGone && (this.step(start).stored || !estate.traits[start]!.includes("j"))) this.reached.add(start);
    for (const [node, { verdict }] of final.found) {
      // A column that is merely named gives its values to nothing.
      if (verdict !== "reads" || final.shifts.has(node) || !pieces.steps[node]?.stored) this.reached.add(node);
    }
    for (const [node, { verdict }] of asked.found) if (inDoubt(verdict)) this.reached.add(node);
    this.order = this.inBuildOrder([...this.reached].filter((node) => node < pieces.steps.length));
  }

  async plan(): Promise<RefreshPlan> {
    const absorbs = this.having("drop", "history").filter((node) => this.absorbs(node));
    const dropped = new Set(this.having("drop").filter((node) => !absorbs.includes(node)));
    const redefined = this.having("managed", "seed").filter((node) => this.isRedefined(node));
    const refreshed = new Set([...dropped, ...redefined]);
    const starts = this.starts();
    const way = this.between(starts, refreshed);
    const upstream = this.inBuildOrder(await this.upstream());
    const optional = upstream.filter((node) => this.step(node).role === "drop");
    const kept = upstream.filter((node) => !optional.includes(node)).flatMap((node) => this.step(node).upstream_warnings!);
    const position = (node: number) => (!dropped.has(node) ? "upstream" : node === this.walked.start ? "target" : "downstream");
    const tests = new Set(this.order.flatMap(this.children).filter((node) => this.estate.traits[node]!.includes("t")));
    return {
      drop: this.inBuildOrder([...optional, ...dropped]).map((node) => this.drop(node, position(node))),
      absorbs: absorbs.map(this.id),
      rebuilds: this.having("rebuilds", "managed").map(this.id),
      tests: [...tests].filter((node) => this.estate.nodes[node]![2] === "dbt").map(this.id),
      exposures: this.having("exposure").map(this.id),
      commands: [...this.refreshCommands(way, refreshed), ...this.buildCommand(starts)],
      warnings: [...this.toMend(), ...kept, ...this.cautions(absorbs, redefined), ...this.jobsBetween(way, refreshed)],
    };
  }

  private id = (node: number) => this.estate.nodes[node]![0];
  private step = (node: number): Step => this.pieces.steps[node]!;
  private parents = (node: number) => this.snapshot.head.nodes[node]![7];
  private children = (node: number) => this.estate.children[node]!;
  private having = (...roles: string[]) => this.order.filter((node) => roles.includes(this.step(node).role));
  private verdicts = (node: number) => [this.walked.asked, this.walked.final].map(({ found }) => found.get(node)?.verdict);

  private inBuildOrder(nodes: number[]): number[] {
    return nodes.toSorted((a, b) => this.pieces.ranks[a]! - this.pieces.ranks[b]!);
  }

  private between(starts: number[], ends: Set<number>): number[] {
    const above = new Set(depthFirst(ends, this.parents));
    const within = (nodes: number[]) => nodes.filter((node) => above.has(node));
    return this.inBuildOrder(depthFirst(within(starts), (node) => within(this.children(node))));
  }

  private isOnly(node: number, shape: RegExp): boolean {
    const shift = this.walked.final.shifts.get(node);
    return !!shift && !shift.drifted.size && shape.test(shift.shape);
  }

  private absorbs(node: number): boolean {
    return !!this.step(node).absorbing && !inDoubt(this.verdicts(node)[1]) && this.isOnly(node, /^#\d+\+$/);
  }

  private isRedefined(node: number): boolean {
    const { shape, stoppedBy, doubted } = this.walked.final.shifts.get(node) ?? {};
    return !!shape || (this.step(node).role !== "seed" && (node === this.walked.start || (stoppedBy ?? doubted) !== undefined));
  }

  private starts(): number[] {
    const first = new Set(this.isGone ? this.children(this.walked.start) : [this.walked.start]);
    return this.order.filter((node) => this.step(node).onward && (first.has(node) || this.step(node).role === "source"));
  }

  private async upstream(): Promise<number[]> {
    const { start, columns } = this.walked;
    const isKept = (node: number) => !!this.step(node).upstream_warnings && !this.reached.has(node);
    if (!this.reached.has(start) || !depthFirst([start], this.parents).some(isKept)) return [];
    const seen = new Map<number, Set<string>>();
    const waiting = columns.map((column): [number, string] => [start, column]);
    for (const [node, column] of waiting) {
      if (seen.get(node)?.has(column)) continue;
      seen.set(node, (seen.get(node) ?? new Set<string>()).add(column));
      const feeds = (await this.snapshot.chunk<LabelChunk>("labels", node)).feeds[node % this.snapshot.head.chunk]!;
      waiting.push(...(Object.hasOwn(feeds, column) ? feeds[column]! : this.parents(node).map((each): [number, string] => [each, EVERY])));
    }
    return [...seen.keys()].filter(isKept);
  }

  private drop(node: number, position: Position): Drop {
    const { name, ddl = "", drop_warnings = [], upstream_warnings = [] } = this.step(node);
    const warnings = position === "upstream" ? upstream_warnings : [this.why(node) ?? [], drop_warnings].flat();
    return { id: this.id(node), name, position, ddl, warnings };
  }

  private why(node: number): string | undefined {
    const [asked, final] = this.verdicts(node);
    if (final === "unproven") return this.pieces.words.unproven;
    if (asked === "blocked" && (final ?? asked) === "blocked") return this.pieces.words.blocked;
    if (asked === "breaks" && final !== "breaks") return this.step(node).mended;
    return this.isOnly(node, /^-|^#\d+-$/) ? this.step(node).synced : undefined;
  }

  private refreshCommands(way: number[], refreshed: Set<number>): string[] {
    const stages: { command: string; selectors: string[] }[] = [];
    const stageOf = new Map<number, number>();
    for (const node of way) {
      const { commands, selector = "" } = this.step(node);
      const fitting = commands[refreshed.has(node) ? "refreshed" : this.reached.has(node) ? "reached" : "passed"];
      const earliest = Math.max(0, ...this.parents(node).map((parent) => stageOf.get(parent) ?? 0));
      stageOf.set(node, earliest);
      if (!fitting.length) continue;
      let stage = stages.findIndex(({ command }, index) => index >= earliest && fitting.includes(command));
      if (stage < 0) stage = stages.push({ command: fitting[0]!, selectors: [] }) - 1;
      stages[stage]!.selectors.push(selector);
      stageOf.set(node, stage);
    }
    // Another tool's job is a stage, but has no command.
    return stages.filter(({ command }) => command.includes("{}")).map(({ command, selectors }) => filled(command, selectors.join(" ")));
  }

  private buildCommand(starts: number[]): string[] {
    const built = (node: number) => this.children(node).filter((child) => ["model", "snapshot"].includes(this.estate.nodes[child]![3]));
    const covered = new Set(starts.length > 1 ? depthFirst(starts.flatMap(built), built) : []);
    const roots = this.inBuildOrder(starts).filter((node) => !covered.has(node));
    return roots.length ? [filled(this.pieces.words.build, roots.map((node) => this.step(node).onward).join(" "))] : [];
  }

  private toMend(): string[] {
    const broken = this.order.filter((node) => this.step(node).onward && this.verdicts(node)[1] === "breaks");
    const those = (already: boolean) => broken.filter((node) => (this.verdicts(node)[0] === "breaks") === already);
    return [...this.naming(this.pieces.words.mend, those(true)), ...this.naming(this.pieces.words.mend_later, those(false))];
  }

  private cautions(absorbs: number[], redefined: number[]): string[] {
    const said = (nodes: number[], text: "warning" | "redefined" | "gone") => nodes.flatMap((node) => this.step(node)[text] ?? []);
    return [
      ...said(this.order.filter((node) => !absorbs.includes(node)), "warning"),
      ...this.naming(this.pieces.words.absorbs, absorbs),
      ...said(redefined, "redefined"),
      ...said(this.isGone ? [this.walked.start] : [], "gone"),
    ];
  }

  private jobsBetween(way: number[], refreshed: Set<number>): string[] {
    const waiting = (job: number) => this.between([job], refreshed).filter((node) => refreshed.has(node));
    const jobs = way.filter((node) => this.reached.has(node) && this.step(node).crossed);
    return jobs.flatMap((job) => this.naming(this.step(job).crossed!, waiting(job)));
  }

  private naming(text: string, nodes: number[]): string[] {
    const names = nodes.map((node) => this.step(node).name);
    const hidden = names.length - this.pieces.mostNamed;
    if (hidden > 1) names.splice(-hidden, hidden, `${hidden} more`);
    const last = names.pop();
    return last ? [filled(text, names.length ? `${names.join(", ")} and ${last}` : last)] : [];
  }
}
