import type { Node, NodeProps } from "@xyflow/react";
import { createContext, useContext } from "react";
import { DropBadge } from "../panes/parts";
import type { AffectedNode, NodeSummary, Position, Verdict } from "../source/types";
import type { Fold } from "./folding";
import { GLYPHS } from "./verdicts";

export type CardNode = Node<
  {
    node: NodeSummary;
    isCentre: boolean;
    columns: { name: string; isChosen: boolean }[];
    /** Set on the node that changes. */
    change: string | undefined;
    finding: AffectedNode | undefined;
    drop: Position | undefined;
  },
  "card"
>;
export type FoldNode = Node<{ fold: Fold; label: string; gravest: Verdict | undefined; count: number; drop: Position | undefined }, "fold">;

interface Actions {
  inspected: string | null;
  onInspect(id: string): void;
  onCentre(id: string): void;
  onUnfold(fold: Fold): void;
}

export const ActionsContext = createContext<Actions | null>(null);

/** A task's DAG goes on the second line, which leaves the first to the task's own id. */
function heading({ name, group, tool, type, materialization }: NodeSummary): { title: string; kind: string } {
  if (type === "task" && name.startsWith(`${group}.`)) return { title: name.slice(group.length + 1), kind: `${tool} task · ${group}` };
  if (type === "contract") return { title: name, kind: `contract · ${group}` };
  return { title: name, kind: [tool, materialization || type].filter(Boolean).join(" · ") };
}

function Card({ data: { node, isCentre, columns, change, finding, drop } }: NodeProps<CardNode>) {
  const actions = useContext(ActionsContext);
  const { title, kind } = heading(node);
  const owner = node.owner ?? finding?.owner_team ?? "no owner";
  const reason = finding?.evidence[0]?.message.replaceAll("`", "");
  const choose = (event: { ctrlKey: boolean; metaKey: boolean }) =>
    event.ctrlKey || event.metaKey ? actions?.onCentre(node.id) : actions?.onInspect(node.id);
  return (
    <div className="graph-card" data-box={node.id} data-node={node.id} data-centre={isCentre} data-verdict={finding?.verdict}>
      <button
        type="button"
        className="graph-face"
        aria-current={actions?.inspected === node.id}
        aria-keyshortcuts="Enter Control+Enter"
        onClick={choose}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          choose(event);
        }}
      >
        <span className="graph-header">
          <span className="graph-name" data-qualified={title.includes(".")} title={node.name}>
            <bdi>{title}</bdi>
          </span>
          <span className="graph-fact" title={kind}>{kind}</span>
          <span className="graph-fact" title={`Owner: ${owner}`}>{owner}</span>
        </span>
        {drop && <DropBadge position={drop} />}
        {columns.map(({ name, isChosen }) => (
          <span key={name} className="graph-column" data-chosen={isChosen} title={name}>{name}</span>
        ))}
        {change !== undefined && <span className="graph-label graph-change" title={change}>Δ {change}</span>}
        {finding && (
          <span className="graph-label" title={reason}>
            <span aria-hidden>{GLYPHS[finding.verdict]}</span> {finding.verdict}
          </span>
        )}
        {finding?.verdict === "unproven" && (
          <span className="graph-reason" title={reason}>{reason ?? "What it reads is not fully known."}</span>
        )}
      </button>
      <button
        type="button"
        className="graph-recentre"
        aria-label={`Centre on ${node.name}`}
        title="Make this the centre (Ctrl-click)"
        onClick={() => actions?.onCentre(node.id)}
      >
        <svg viewBox="0 0 16 16" aria-hidden>
          <circle cx="8" cy="8" r="4" />
          <path d="M8 1v4M8 11v4M1 8h4M11 8h4" />
        </svg>
      </button>
    </div>
  );
}

function More({ data: { fold, label, gravest, count, drop } }: NodeProps<FoldNode>) {
  const actions = useContext(ActionsContext);
  return (
    <div className="graph-fold" data-box={fold.id} data-verdict={gravest}>
      <button type="button" className="graph-face" title={label} onClick={() => actions?.onUnfold(fold)}>
        +{fold.hidden.length.toLocaleString("en")} more
        {gravest && <span className="graph-hidden"> {GLYPHS[gravest]} {count.toLocaleString("en")} {gravest}</span>}
        {drop && <DropBadge position={drop} />}
      </button>
    </div>
  );
}

export const NODE_TYPES = { card: Card, fold: More };
