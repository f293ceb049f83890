import { createContext, useContext } from "react";
import type { NodeSummary, Overview, Source } from "../source/types";
import type { Place } from "./place";

export interface Estate {
  source: Source;
  overview: Overview;
  nodes: Map<string, NodeSummary>;
  /** The base URL of Airflow's pages, if the page is served by Airflow. */
  airflow: string | null;
}

export const EstateContext = createContext<Estate | null>(null);

export function useEstate(): Estate {
  const estate = useContext(EstateContext);
  if (!estate) throw new Error("The estate has not been loaded.");
  return estate;
}

/** A node with both parents and children, and as many as can be read at a glance. */
function wellConnected(nodes: NodeSummary[]): NodeSummary[] {
  const children = new Map<string, number>();
  for (const node of nodes) for (const id of node.parents) children.set(id, (children.get(id) ?? 0) + 1);
  const side = (count: number) => Math.min(count, 6) + 0.5;
  const score = (node: NodeSummary) => side(node.parents.length) * side(children.get(node.id) ?? 0);
  return nodes.length ? [nodes.reduce((best, node) => (score(node) > score(best) ? node : best))] : [];
}

/** Empty when the URL names something that is not known. */
export function centresOf(estate: Estate, { node, dag, task }: Pick<Place, "node" | "dag" | "task">): string[] {
  if (node) return estate.nodes.has(node) ? [node] : [];
  const all = estate.overview.nodes;
  if (!dag) return wellConnected(all).map(({ id }) => id);
  const ids = all.filter(({ type, group }) => type === "task" && group === dag).map(({ id }) => id);
  return task ? ids.filter((id) => id.endsWith(`.${dag}.${task}`)) : ids;
}
