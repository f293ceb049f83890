// The walks of _walk/paths.py and _explorer/highlights.py, over the edges and lines that those have found.

import type { ColumnEdge, ColumnRef, Detail, Direction } from "../types";
import { type DetailChunk, type Edges, ROLES } from "./format";
import type { Snapshot } from "./snapshot";

type End = ColumnEdge["to"];
const keyOf = ({ node, column }: End) => `${node}\t${(column ?? "").toLowerCase()}`;

export class Paths {
  private readonly readers: number[][];
  private readonly indexes = new Map<number, Map<string, ColumnEdge[]>>();

  constructor(
    private readonly snapshot: Snapshot,
    private readonly edges: Edges,
  ) {
    this.readers = snapshot.head.nodes.map(() => []);
    // Not by parents: a contract's field may lead straight to the model that takes it out of a payload.
    edges.into.forEach((packed, node) => {
      for (let at = 0; at < packed.length; at += 4) {
        const readers = this.readers[packed[at]!]!;
        if (readers.at(-1) !== node) readers.push(node);
      }
    });
  }

  around(chosen: ColumnRef[], direction: Direction, depth: number): ColumnEdge[] {
    const starts = chosen.filter((each) => this.snapshot.has(each.node));
    const above = direction === "downstream" ? [] : this.walk(starts, depth, false);
    const below = direction === "upstream" ? [] : this.walk(starts, depth, true);
    return [...new Set([...above, ...below])];
  }

  /** A column of another node counts through those on its paths: inputs from above, own columns from below. */
  highlights([{ id }, own, inputs]: DetailChunk[number], chosen: ColumnRef[]): Detail["highlights"] {
    const others = chosen.filter((each) => each.node !== id);
    const wanted = others.map(keyOf);
    const mine = new Set([...chosen.map(keyOf), ...this.sourcesOf(others)]);
    const reaches = (input: number, column: string) => {
      const sources = this.sourcesOf([{ node: this.snapshot.id(input), column }]);
      return wanted.some((key) => sources.has(key));
    };
    const lists = [
      ...own.filter(([column]) => mine.has(keyOf({ node: id, column }))).map(([, marks]) => marks),
      ...inputs.filter(([input, column]) => wanted.length && reaches(input, column)).map(([, , marks]) => marks),
    ];
    const strongest = new Map<number, number>();
    for (const marks of lists) {
      for (let at = 0; at < marks.length; at += 2) {
        strongest.set(marks[at]!, Math.min(marks[at + 1]!, strongest.get(marks[at]!) ?? Infinity));
      }
    }
    return [...strongest].sort((a, b) => a[0] - b[0]).map(([line, role]) => ({ line, role: ROLES[role]! }));
  }

  /** These columns, and all whose values reach them. */
  private sourcesOf(chosen: ColumnRef[]): Set<string> {
    const carried = this.around(chosen, "upstream", Infinity).filter((edge) => edge.to.column);
    return new Set([...chosen, ...carried.map((edge) => edge.from)].map(keyOf));
  }

  private walk(starts: End[], depth: number, down: boolean): ColumnEdge[] {
    const found: ColumnEdge[][] = [];
    const seen = new Set(starts.map(keyOf));
    for (let wave = starts; wave.length && depth > 0; depth--) {
      const edges = down ? this.leaving(wave) : this.reaching(wave);
      found.push(edges);
      const ends = edges.filter((edge) => edge.to.column).map((edge) => (down ? edge.to : edge.from));
      wave = ends.filter((end) => !seen.has(keyOf(end)) && seen.add(keyOf(end)));
    }
    return found.flat();
  }

  private leaving(wave: End[]): ColumnEdge[] {
    return wave.flatMap((end) => this.readers[this.snapshot.number(end.node)]!.flatMap((node) => this.at(node, end)));
  }

  private reaching(wave: End[]): ColumnEdge[] {
    const into = (end: End) => this.at(this.snapshot.number(end.node), end);
    const whole = [...new Set(wave.map((end) => end.node))].flatMap((node) => into({ node, column: null }));
    return [...wave.flatMap(into), ...whole.filter((edge) => edge.role !== "named")];
  }

  /** Those of the edges into a node that have this end. */
  private at(node: number, end: End): ColumnEdge[] {
    if (!this.indexes.has(node)) this.indexes.set(node, this.index(node));
    return this.indexes.get(node)!.get(keyOf(end)) ?? [];
  }

  private index(node: number): Map<string, ColumnEdge[]> {
    const index = new Map<string, ColumnEdge[]>();
    const { names, into } = this.edges;
    const packed = into[node]!;
    for (let at = 0; at < packed.length; at += 4) {
      const from = { node: this.snapshot.id(packed[at]!), column: names[packed[at + 1]!]! };
      const to = { node: this.snapshot.id(node), column: names[packed[at + 2]!] ?? null };
      const edge = { from, to, role: ROLES[packed[at + 3]!]! };
      for (const key of [keyOf(from), keyOf(to)]) {
        if (!index.get(key)?.push(edge)) index.set(key, [edge]);
      }
    }
    return index;
  }
}
