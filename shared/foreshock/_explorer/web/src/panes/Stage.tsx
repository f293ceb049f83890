import { useMemo, useState } from "react";
import { Graph } from "../graph/Graph";
import type { GraphProps, View } from "../graph/types";
import type { ColumnRef, Impact } from "../source/types";
import { type Answer, useAnswer } from "../state/answer";
import { useEstate } from "../state/estate";
import { ALL_STEPS, centreOn, inspect, type Place } from "../state/place";
import { Pending } from "./messages";

interface StageProps extends Pick<GraphProps, "centres" | "theme" | "onDrawn"> {
  place: Place;
  chosen: ColumnRef[];
  change: string | null;
  impact: Answer<Impact>;
  hint: string | null;
}

type Scene = Pick<GraphProps, "centres" | "direction" | "depth" | "view">;

export function Stage({ place, centres, chosen, change, impact, hint, theme, onDrawn }: StageProps) {
  const { source, nodes } = useEstate();
  const { direction, depth } = place;
  const tracing = place.mode === "columns" && chosen.length > 0;
  const paths = useAnswer(
    useMemo(() => (tracing ? () => source.paths(chosen, direction, depth) : null), [source, tracing, chosen, direction, depth]),
  );
  const edges = paths.value;
  const judged = impact.value;
  const wanted = useMemo((): Scene | undefined => {
    if (change) {
      const view: View | undefined = judged && { mode: "impact", change, affected: judged.affected_nodes, drops: judged.refresh.drop };
      return view && { centres, direction: "downstream", depth: ALL_STEPS, view };
    }
    const view: View | undefined = tracing ? edges && { mode: "columns", chosen, edges } : { mode: "lineage" };
    return view && { centres, direction, depth, view };
  }, [centres, direction, depth, change, judged, tracing, chosen, edges]);
  // The last picture stays, dimmed, until the next is known.
  const [scene, setScene] = useState(wanted);
  if (wanted && wanted !== scene) setScene(wanted);

  const answer = tracing ? paths : impact;
  if (answer.error || !scene) return <Pending answer={answer} />;
  return (
    <div className="stage" aria-busy={!wanted}>
      <Graph {...scene} {...{ nodes, theme, onDrawn }} inspected={place.inspect} onInspect={inspect} onCentre={centreOn} />
      {hint && <p className="hint">{hint}</p>}
    </div>
  );
}
