// What the page can ask, whether a server answers or the snapshot in an offline file does.
// Field names are those of the JSON on the wire.

export type Verdict = "breaks" | "unproven" | "blocked" | "drifts" | "reshaped" | "reads";
export type ChangeKind = "drop" | "rename" | "retype" | "add" | "logic";
export type Direction = "upstream" | "downstream" | "both";

/** A column carries a value into another, decides which rows there are, or must merely exist. */
export type Role = "value" | "rows" | "named";

export interface NodeSummary {
  id: string;
  name: string;
  tool: string;
  /** model, source, seed, snapshot, exposure, task, table, contract, ... Tests are not in the graph. */
  type: string;
  materialization: string;
  owner: string | null;
  /** Where the tree puts it: a model's folder, a source's name, a task's DAG id. */
  group: string;
  parents: string[];
}

export interface Overview {
  project: string;
  nodes: NodeSummary[];
  /** Shown as a banner: stale artifacts, an empty store. */
  notes: string[];
}

export interface ColumnRef {
  node: string;
  column: string;
}

export interface ColumnEdge {
  from: ColumnRef;
  /** `column` is null when the edge ends at the node as a whole, as a filter's does. */
  to: { node: string; column: string | null };
  role: Role;
}

export interface Evidence {
  file: string;
  line: number | null;
  message: string;
  code?: string | null;
  span?: [number, number] | null;
  help?: string | null;
}

export interface AffectedNode {
  id: string;
  name: string;
  tool: string;
  type: string;
  depth: number;
  verdict: Verdict;
  owner_team: string | null;
  columns: string[];
  evidence: Evidence[];
  via: string[];
  /** Its verdict is only a warning, and fails no gate. */
  is_advisory?: boolean;
}

export interface Question {
  node: string;
  /** Null for the whole table. */
  column: string | null;
  /** Null asks who reads it. */
  change: ChangeKind | null;
  to: string | null;
}

/** An upstream model's refresh is optional. */
export type Position = "upstream" | "target" | "downstream";

/** An incremental model that needs a full refresh. */
export interface Drop {
  id: string;
  name: string;
  position: Position;
  ddl: string;
  warnings: string[];
}

/** Each list is in build order, and holds ids where it is of nodes. */
export interface RefreshPlan {
  drop: Drop[];
  absorbs: string[];
  rebuilds: string[];
  tests: string[];
  exposures: string[];
  commands: string[];
  warnings: string[];
}

export interface Impact {
  /** Nearest first. Tests are among them. */
  affected_nodes: AffectedNode[];
  notes: string[];
  refresh: RefreshPlan;
}

export interface Run {
  run_id: string;
  at: string;
  state: string;
  /** Set for a task's run, and for a model that a task built. */
  dag_id: string | null;
  task_id: string | null;
}

export interface ColumnFacts {
  description: string;
  /** stable, experimental or deprecated. */
  stability: string;
  deprecation: string;
  /** It is a field that lands in no column. */
  is_unmatched: boolean;
}

export interface Detail {
  id: string;
  description: string;
  relation: string;
  file: string;
  tags: string[];
  dag_id: string | null;
  task_id: string | null;
  columns: { name: string; type: string }[];
  /** False when it may have more columns than are listed. */
  columns_complete: boolean;
  /** By the name of a contract's field, or of a deprecated column. */
  column_facts: Record<string, ColumnFacts>;
  /** Of the node as a whole, in words. Empty if it is not deprecated. */
  deprecation: string;
  tests: { name: string; columns: string[] }[];
  /** Newest first. */
  history: { since: string; run_id: string; added: string[]; dropped: string[]; retyped: string[] }[];
  latest_run: Run | null;
  /** Why what it reads is not fully known. */
  doubt: string | null;
  sql: string;
  /** Lines of `sql`, from 1, that produce or use the chosen columns, through CTEs. */
  highlights: { line: number; role: Role }[];
}

export interface OpenBreak {
  node: AffectedNode;
  since: string;
  /** Ids of the DAGs that it holds. */
  dags: string[];
}

/** A failure whose message tells the person what to do. */
export class SourceError extends Error {
  constructor(
    message: string,
    readonly kind: "login" | "refused" | "unreachable",
  ) {
    super(message);
  }
}

export interface Source {
  /** The kinds of change that `impact` can judge. */
  changes: ChangeKind[];
  overview(): Promise<Overview>;
  /** The best matches, at most 50. */
  searchColumns(text: string): Promise<ColumnRef[]>;
  /** `chosen` may be the node's own columns, or those of nodes above or below it. */
  detail(id: string, chosen: ColumnRef[]): Promise<Detail>;
  /** Column to column, within `depth` steps of the chosen ones. */
  paths(chosen: ColumnRef[], direction: Direction, depth: number): Promise<ColumnEdge[]>;
  impact(question: Question): Promise<Impact>;
  breaks(): Promise<OpenBreak[]>;
}
