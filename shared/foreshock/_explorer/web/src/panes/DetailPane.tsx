import { useCallback, useState } from "react";
import type { ColumnRef, NodeSummary } from "../source/types";
import { useAnswer } from "../state/answer";
import { useEstate } from "../state/estate";
import { centreOn, inspect } from "../state/place";
import { Facts } from "./Facts";
import { Pending } from "./messages";
import { Choice } from "./parts";
import { Sql } from "./Sql";

const TABS = { facts: "Facts", sql: "SQL" };

export function DetailPane({ node, chosen, isCentre }: { node: NodeSummary; chosen: ColumnRef[]; isCentre: boolean }) {
  const { source } = useEstate();
  const answer = useAnswer(useCallback(() => source.detail(node.id, chosen), [source, node.id, chosen]));
  const detail = answer.value;
  const [picked, setPicked] = useState<keyof typeof TABS>();
  const tab: keyof typeof TABS = picked ?? (detail?.highlights.length ? "sql" : "facts");
  return (
    <section className="pane detail" aria-label="Details">
      <header>
        <h2 title={node.name}>{detail?.task_id && node.type === "task" ? detail.task_id : node.name}</h2>
        {detail?.sql && <Choice<typeof tab> label="Detail" options={TABS} value={tab} onChange={setPicked} />}
        {!isCentre && (
          <button title="Make it the centre of the graph" onClick={() => centreOn(node.id)}>
            Centre
          </button>
        )}
        <button aria-label="Close the details" onClick={() => inspect(null)}>
          ×
        </button>
      </header>
      {!detail ? <Pending answer={answer} /> : tab === "sql" ? <Sql detail={detail} chosen={chosen} /> : <Facts node={node} detail={detail} />}
    </section>
  );
}
