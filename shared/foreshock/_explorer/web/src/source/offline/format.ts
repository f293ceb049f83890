// The snapshot, as _explorer/snapshot.py writes it. A node is given by its number; a column's name is in lower case
// wherever it is a key.

import type { Detail, OpenBreak, Role, Verdict } from "../types";

/** In place of a column: which rows the table has. */
export const ROWS = "";
/** In place of a column: any of them. */
export const EVERY = "*";
/** The strongest first. */
export const ROLES: Role[] = ["value", "rows", "named"];

export interface Head {
  project: string;
  notes: string[];
  nodes: [
    id: string,
    name: string,
    tool: string,
    type: string,
    owner: string | null,
    materialization: string,
    group: string,
    parents: number[],
  ][];
  breaks: OpenBreak[];
  /** How many nodes there are to a chunk of labels or details. */
  chunk: number;
  /** The names of the parts that follow the head. */
  parts: string[];
}

export interface Estate {
  /** Those of the graph, then the tests. */
  nodes: [id: string, name: string, tool: string, type: string, owner: string | null][];
  /**
   * For each node: j a job, w it writes tables, f jobs fill it, t a test, i inlined, d what it reads is in doubt,
   * o its new columns cannot be foreseen, a its verdict is only a warning.
   */
  traits: string[];
  children: number[][];
  /** Those that can be asked about, and those that the page lists where they are others. */
  columns: string[][];
  listed: (string[] | null)[];
  /** What to say when a column is dropped or renamed, by `node-column`. */
  notes: Record<string, string[]>;
  /** What stands for a renamed column's new name. */
  newName: string;
  /** By contract and field: where it lands, and that in words. The column is null within JSON, and empty for a table. */
  landings: Record<number, Record<string, [places: [source: number, column: string | null][], note: string]>>;
}

export interface Edges {
  names: string[];
  /** For each node, in fours: an input, its column, the node's own column or -1, and the role. */
  into: number[][];
}

/** Texts are numbers in the chunk's `texts`. */
export type Cited = [line: number, message: number, help: number, file: number];

type Effect = [
  reasons: [verdict: Verdict, inputs: number[], why: Cited[]][],
  drifted: string[],
  shape: string,
  touched: string[],
];

/** What the engine says of one reader's edges. */
export interface Labels {
  inputs?: [input: number, place: Cited, needed: number, inlined: number][];
  /** With no targets, the column is merely named. */
  flows?: [input: number, column: string, targets: string[], why: Cited[], unnamed?: 1][];
  /** Drift here leaves the reader unproven. */
  cautions?: [input: number, column: string, why: Cited[]][];
  breaks?: [input: number, column: string, why: Cited[]][];
  carries?: [input: number, columns: string[]][];
  star?: Cited[];
  /** By the inputs' numbers and shapes. */
  effects?: Record<string, Effect>;
  /** In place of those, where a full refresh of the reader makes a difference. */
  refreshed?: Record<string, Effect>;
  words?: string;
  /** Inputs whose unknown columns come through, but for those `withheld`. `keys` decide its rows. */
  passes?: number[];
  withheld?: string[];
  keys?: string[];
}

export interface LabelChunk {
  texts: string[];
  labels: Labels[];
  /** By column, what feeds it on the way up to incremental models. One that is left out is fed by all above it. */
  feeds: Record<string, [input: number, column: string][]>[];
}

/** What a refresh plan can say of one node. _refresh/steps.py and words.py explain the roles and the texts. */
export interface Step {
  role: string;
  name: string;
  /** It has a table or a view. */
  stored?: true;
  absorbing?: true;
  /** Quoted for a shell: the node, and the node with all below it. Only what dbt can start from has `onward`. */
  selector?: string;
  onward?: string;
  /** Any of these will do, when it gets a full refresh, when the change reaches it, and when that passes it by. */
  commands: Record<"refreshed" | "reached" | "passed", string[]>;
  ddl?: string;
  drop_warnings?: string[];
  upstream_warnings?: string[];
  warning?: string;
  mended?: string;
  synced?: string;
  redefined?: string;
  crossed?: string;
  gone?: string;
}

export interface PlanPieces {
  /** Each node's place in the build order. */
  ranks: number[];
  steps: Step[];
  /** `{}` stands for names. */
  words: Record<"unproven" | "blocked" | "mend" | "mend_later" | "absorbs" | "build", string>;
  mostNamed: number;
}

export type DetailChunk = [
  detail: Detail,
  own: [column: string, marks: PackedMarks][],
  inputs: [input: number, column: string, marks: PackedMarks][],
][];

/** In pairs: a line, and its role's place among `ROLES`. */
type PackedMarks = number[];
