import type { AffectedNode, ColumnEdge, ColumnRef, Direction, Drop, NodeSummary } from "../source/types";

export type View =
  | { mode: "lineage" }
  | { mode: "columns"; chosen: ColumnRef[]; edges: ColumnEdge[] }
  | { mode: "impact"; change: string; affected: AffectedNode[]; drops: Drop[] };

export interface GraphProps {
  nodes: Map<string, NodeSummary>;
  /** One node, or all the tasks of a DAG. */
  centres: string[];
  direction: Direction;
  depth: number;
  view: View;
  inspected: string | null;
  theme: "light" | "dark";
  onInspect(id: string): void;
  onCentre(id: string): void;
  /** Called each time that a new view has been drawn. */
  onDrawn(): void;
}
