import { useCallback } from "react";
import type { OpenBreak } from "../source/types";
import { useAnswer } from "../state/answer";
import { useEstate } from "../state/estate";
import { counted } from "../state/report";
import { Message, Pending } from "./messages";
import { AirflowLink, Badge, NodeName, Paged, Reasons, Time } from "./parts";

export function Breaks({ inspected }: { inspected: string | null }) {
  const { source } = useEstate();
  const breaks = useAnswer(useCallback(() => source.breaks(), [source]));
  if (!breaks.value) return <Pending answer={breaks} />;
  if (!breaks.value.length) {
    return (
      <Message title="No open breaks">
        <p>When a change that has been made breaks a consumer, it is listed here until it is mended.</p>
      </Message>
    );
  }
  return (
    <section className="breaks scroll" aria-label="Open breaks">
      <h2>{counted(breaks.value.length, "open break")}</h2>
      <Paged items={breaks.value}>
        {(item) => <Break key={item.node.id + item.since} item={item} current={item.node.id === inspected} />}
      </Paged>
    </section>
  );
}

function Break({ item: { node, since, dags }, current }: { item: OpenBreak; current: boolean }) {
  return (
    <article className="entry" aria-current={current}>
      <div>
        <div className="line">
          <NodeName node={node} />
          <Badge verdict={node.verdict} />
        </div>
        <div className="note">{node.tool} {node.type}</div>
        <Reasons evidence={node.evidence} />
      </div>
      <dl>
        <dt>Since</dt>
        <dd><Time at={since} /></dd>
        <dt>Owner</dt>
        <dd>{node.owner_team ?? "No owner"}</dd>
        <dt>Holds</dt>
        <dd>{dags.length ? dags.map((dag) => <div key={dag}><AirflowLink dag={dag} /></div>) : "No DAG"}</dd>
      </dl>
    </article>
  );
}
