// The refresh plan: what to drop, what to run, and what looks after itself.
import type { Drop, RefreshPlan } from "../source/types";
import { useEstate } from "../state/estate";
import { counted } from "../state/report";
import { CopyButton, DropBadge, NodeName, Paged, Prose } from "./parts";

export function Plan({ plan, inspected }: { plan: RefreshPlan; inspected: string | null }) {
  const required = plan.drop.filter(({ position }) => position !== "upstream");
  return (
    <div className="plan">
      <Warnings texts={plan.warnings} />
      {plan.commands.length > 0 && (
        <>
          <Heading title="Commands" label="Copy commands" lines={plan.commands} />
          {plan.commands.map((command) => <Command key={command} text={command} />)}
        </>
      )}
      <Heading title="Full refresh, in build order" label="Copy required DDL" lines={required.map(({ ddl }) => ddl)} />
      {!required.length && <p className="quiet">No incremental model has to be dropped.</p>}
      <Paged items={plan.drop}>{(drop) => <Entry key={drop.id} drop={drop} current={drop.id === inspected} />}</Paged>
      <Members title="Absorb the new column" ids={plan.absorbs} open />
      <Members title="Rebuild by themselves" ids={plan.rebuilds} />
      <Members title="Exposures reached" ids={plan.exposures} />
      {plan.tests.length > 0 && <p className="quiet">{counted(plan.tests.length, "test")} will run again.</p>}
    </div>
  );
}

function Heading({ title, label, lines }: { title: string; label: string; lines: string[] }) {
  const text = lines.filter(Boolean).join("\n");
  return (
    <div className="heading">
      <h3>{title}</h3>
      {text && <CopyButton label={label} text={() => text} />}
    </div>
  );
}

/** A line would otherwise break within `--full-refresh`. */
function Command({ text }: { text: string }) {
  return <pre>{text.split(/(--\S+)/).map((part, at) => (at % 2 ? <span key={at}>{part}</span> : part))}</pre>;
}

function Warnings({ texts }: { texts: string[] }) {
  return <Paged items={texts}>{(text) => <p className="warning" key={text}><Prose text={text} /></p>}</Paged>;
}

function Entry({ drop, current }: { drop: Drop; current: boolean }) {
  return (
    <div className="entry" aria-current={current}>
      <div className="line">
        <NodeName node={drop} />
        <span className="note">{drop.position}</span>
        <DropBadge position={drop.position} />
      </div>
      {drop.ddl && (
        <div className="ddl">
          <pre>{drop.ddl}</pre>
          <CopyButton label="Copy" text={() => drop.ddl} />
        </div>
      )}
      <Warnings texts={drop.warnings} />
    </div>
  );
}

function Members({ title, ids, open }: { title: string; ids: string[]; open?: boolean }) {
  const { nodes } = useEstate();
  if (!ids.length) return null;
  return (
    <details open={open}>
      <summary>{title} ({ids.length})</summary>
      <Paged items={ids}>
        {(id) => (
          <div className="line" key={id}>
            <NodeName node={{ id, name: id }} />
            <span className="note">{nodes.get(id)?.materialization}</span>
          </div>
        )}
      </Paged>
    </details>
  );
}
