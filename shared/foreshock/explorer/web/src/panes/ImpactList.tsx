import type { AffectedNode, Impact, Verdict } from "../source/types";
import { useEstate } from "../state/estate";
import { go, inspect, type Place } from "../state/place";
import { asMarkdown, counted, groupsOf, isTest, VERDICTS } from "../state/report";
import { Badge, Choice, CopyButton, Paged, Prose, Reasons } from "./parts";

const GROUPINGS = { tool: "By tool", owner: "By owner" };

export function ImpactList({ change, impact, failed, place }: { change: string; impact?: Impact; failed: boolean; place: Place }) {
  const { nodes } = useEstate();
  // The graph's names tell the versions of a model apart.
  const named = (node: AffectedNode) => ({ ...node, name: nodes.get(node.id)?.name ?? node.name });
  return (
    <section className="pane" aria-label="Affected consumers">
      <header>
        <h2 title={change}>{change}</h2>
      </header>
      {!impact && <p className="quiet">{failed ? "No result." : "Judging…"}</p>}
      {impact && (
        <>
          <div className="strip">
            <Choice label="Grouping" options={GROUPINGS} value={place.group} onChange={(group) => go({ group })} />
            <CopyButton label="Copy as Markdown" text={() => asMarkdown(change, { ...impact, affected_nodes: impact.affected_nodes.map(named) }, place.group)} />
          </div>
          <div className="scroll" key={change}>
            <Tally affected={impact.affected_nodes} />
            {impact.notes.map((note) => (
              <p className="quiet" key={note}><Prose text={note} /></p>
            ))}
            {groupsOf(impact.affected_nodes, place.group).map(([name, members]) => (
              <Group key={name} name={name} members={members} inspected={place.inspect} />
            ))}
          </div>
        </>
      )}
    </section>
  );
}

function Tally({ affected }: { affected: AffectedNode[] }) {
  if (!affected.length) return <p className="quiet">No known consumer is affected.</p>;
  const consumers = affected.filter((node) => !isTest(node));
  const tests = affected.length - consumers.length;
  return (
    <p className="tally">
      {(Object.keys(VERDICTS) as Verdict[]).map((verdict) => {
        const count = consumers.filter((node) => node.verdict === verdict).length;
        return count > 0 && <span key={verdict}>{count} <Badge verdict={verdict} /></span>;
      })}
      {tests > 0 && <span>{counted(tests, "test")}</span>}
    </p>
  );
}

function Group({ name, members, inspected }: { name: string; members: AffectedNode[]; inspected: string | null }) {
  const tests = members.filter(isTest);
  const failing = tests.filter(({ verdict }) => verdict === "breaks").length;
  const entry = (node: AffectedNode) => <Entry key={node.id} node={node} current={node.id === inspected} />;
  return (
    <>
      <h3>{name}</h3>
      <Paged items={members.filter((node) => !isTest(node))}>{entry}</Paged>
      {tests.length > 0 && (
        <details>
          <summary>
            {counted(tests.length, "test")}
            {failing > 0 && `, of which ${failing} will break`}
          </summary>
          <Paged items={tests}>{entry}</Paged>
        </details>
      )}
    </>
  );
}

function Entry({ node, current }: { node: AffectedNode; current: boolean }) {
  return (
    <div className="entry" aria-current={current}>
      <div className="line">
        <NodeName node={node} />
        <Badge verdict={node.verdict} />
      </div>
      <div className="note">{[node.type, node.owner_team, `${counted(node.depth, "step")} away`].filter(Boolean).join(" · ")}</div>
      <Reasons evidence={node.evidence} />
    </div>
  );
}

/** Inspects the node on a click, if the graph has it. */
export function NodeName({ node }: { node: AffectedNode }) {
  const drawn = useEstate().nodes.get(node.id);
  if (!drawn) return <span className="name">{node.name}</span>;
  return (
    <button className="link name" onClick={() => inspect(node.id)}>
      {drawn.name}
    </button>
  );
}
