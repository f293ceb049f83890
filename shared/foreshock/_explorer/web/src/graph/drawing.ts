// From the props to what React Flow draws.
import { useMemo } from "react";
import type { CardNode, FoldNode } from "./Cards";
import { fold, type Fold } from "./folding";
import { place, type Scene } from "./layout";
import { columnsSubject, impactSubject, lineageSubject, type Subject } from "./subject";
import type { GraphProps } from "./types";
import { gravity, VERDICTS } from "./verdicts";

interface Drawing extends Scene {
  subject: Subject;
  cards: (CardNode | FoldNode)[];
}

type Asked = Pick<GraphProps, "nodes" | "centres" | "direction" | "depth" | "view">;

function subjectOf({ nodes, centres, direction, depth, view }: Asked): Subject {
  if (view.mode === "columns") return columnsSubject(nodes, centres, view.chosen, view.edges);
  if (view.mode === "impact") return impactSubject(nodes, centres, view.affected, view.drops);
  return lineageSubject(nodes, centres, direction, depth);
}

function foldData(each: Fold, { findings, drops }: Subject): FoldNode["data"] {
  const gravities = each.hidden.map((id) => gravity(findings.get(id)?.verdict));
  const least = gravities.reduce((a, b) => Math.min(a, b));
  const label = each.level ? `Show more nodes ${each.level} ${each.level === 1 ? "step" : "steps"} ${each.side}` : "Show more nodes";
  const count = gravities.filter((value) => value === least).length;
  const drop = each.hidden.map((id) => drops.get(id)).find(Boolean);
  return { fold: each, label, gravest: VERDICTS[least], count, drop };
}

function cardData(id: string, { nodes, view }: Asked, subject: Subject): CardNode["data"] | undefined {
  const node = nodes.get(id);
  const isCentre = subject.roots.includes(id);
  const chosen = view.mode === "columns" ? view.chosen.filter((ref) => ref.node === id) : [];
  const columns = [...(subject.columns.get(id) ?? [])].map((name) => ({
    name,
    isChosen: chosen.some(({ column }) => column === name),
  }));
  const change = isCentre && view.mode === "impact" ? view.change : undefined;
  return node && { node, isCentre, columns, change, finding: subject.findings.get(id), drop: subject.drops.get(id) };
}

function draw(asked: Asked, opened: string[]): Drawing {
  const subject = subjectOf(asked);
  const folded = fold(subject, opened);
  const scene = place(folded, subject, asked.view.mode === "impact");
  const folds = new Map(folded.folds.map((each) => [each.id, each]));
  const cards = [...scene.boxes.values()].flatMap(({ id, x, y, width, height }): Drawing["cards"] => {
    const common = { id, position: { x, y }, width, height };
    const each = folds.get(id);
    if (each) return [{ ...common, type: "fold", data: foldData(each, subject) }];
    const data = cardData(id, asked, subject);
    return data ? [{ ...common, type: "card", data }] : [];
  });
  return { ...scene, subject, cards };
}

/** Equal for equal views, however the caller builds its props, so that inspecting a node moves nothing. */
export function useViewKey({ centres, direction, depth, view }: Asked): string {
  const content = useMemo(() => JSON.stringify(view), [view]);
  return JSON.stringify(view.mode === "lineage" ? [centres, direction, depth] : centres) + content;
}

export function useDrawing(asked: Asked, viewKey: string, opened: string[]): Drawing {
  // eslint-disable-next-line react-hooks/exhaustive-deps -- the key stands for the rest of `asked`
  return useMemo(() => draw(asked, opened), [asked.nodes, viewKey, opened]);
}
