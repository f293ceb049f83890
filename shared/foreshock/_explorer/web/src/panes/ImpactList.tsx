import type { AffectedNode, Impact, Position, Verdict } from "../source/types";
import { useEstate } from "../state/estate";
import { go, type Place } from "../state/place";
import { asMarkdown, counted, groupsOf, isTest, ONLY_A_WARNING, positionsOf, VERDICTS } from "../state/report";
import { Badge, Choice, CopyButton, DropBadge, NodeName, Paged, Prose, Reasons } from "./parts";
import { Plan } from "./Plan";

const GROUPINGS = { tool: "By tool", owner: "By owner" };

export function ImpactList({ change, impact, failed, place }: { change: string; impact?: Impact; failed: boolean; place: Place }) {
  const { nodes } = useEstate();
  // The graph's names tell the versions of a model apart.
  const named = (node: AffectedNode) => ({ ...node, name: nodes.get(node.id)?.name ?? node.name });
  const drops = positionsOf(impact?.refresh.drop ?? []);
  const lists = { consumers: "Consumers", plan: drops.size ? `Refresh plan (${drops.size})` : "Refresh plan" };
  return (
    <section className="pane" aria-label={place.list === "plan" ? "Refresh plan" : "Affected consumers"}>
      <header>
        <h2 title={change}>{change}</h2>
      </header>
      <div className="tabs">
        <Choice label="List" options={lists} value={place.list} onChange={(list) => go({ list })} />
      </div>
      {!impact && <p className="quiet">{failed ? "No result." : "Judging…"}</p>}
      {impact && place.list === "plan" && (
        <div className="scroll" key={change}>
          {place.change === "reads" && <p className="quiet">As for a change of logic.</p>}
          <Plan plan={impact.refresh} inspected={place.inspect} />
        </div>
      )}
      {impact && place.list === "consumers" && (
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
              <Group key={name} name={name} members={members} drops={drops} inspected={place.inspect} />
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

interface GroupProps {
  name: string;
  members: AffectedNode[];
  drops: Map<string, Position>;
  inspected: string | null;
}

function Group({ name, members, drops, inspected }: GroupProps) {
  const tests = members.filter(isTest);
  const failing = tests.filter(({ verdict }) => verdict === "breaks").length;
  const entry = (node: AffectedNode) => <Entry key={node.id} node={node} drop={drops.get(node.id)} current={node.id === inspected} />;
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

function Entry({ node, drop, current }: { node: AffectedNode; drop: Position | undefined; current: boolean }) {
  return (
    <div className="entry" aria-current={current}>
      <div className="line">
        <NodeName node={node} />
        {drop && <DropBadge position={drop} />}
        <Badge verdict={node.verdict} />
      </div>
      <div className="note">{[node.is_advisory && ONLY_A_WARNING, node.type, node.owner_team, `${counted(node.depth, "step")} away`].filter(Boolean).join(" · ")}</div>
      <Reasons evidence={node.evidence} />
    </div>
  );
}
