import { Fragment, type ReactNode } from "react";
import type { ColumnFacts, Detail, NodeSummary, Run } from "../source/types";
import { followColumn } from "../state/place";
import { AirflowLink, Paged, Prose, Time } from "./parts";

export function Facts({ node, detail }: { node: NodeSummary; detail: Detail }) {
  const { dag_id: dag, task_id: task, latest_run: run } = detail;
  const noun = node.type === "contract" ? "Field" : "Column";
  // An object's fields may each have a column of their own.
  const within = (name: string) => (node.type === "contract" ? detail.columns : []).map((each) => each.name).filter((each) => each.startsWith(`${name}.`));
  const facts: Record<string, ReactNode> = {
    Kind: [...new Set([node.tool, node.type, node.materialization, node.type === "contract" && node.group])].filter(Boolean).join(" · "),
    Owner: node.owner ?? "No owner",
    Table: detail.relation,
    File: detail.file,
    Tags: detail.tags.join(", "),
    DAG: dag && <AirflowLink dag={dag} />,
    Task: dag && task && <AirflowLink dag={dag} task={task} />,
    "Latest run": run && <LatestRun run={run} />,
  };
  return (
    <div className="scroll facts">
      {detail.description && <p className="description">{detail.description}</p>}
      {detail.deprecation && <p className="doubt deprecated"><Prose text={detail.deprecation} /></p>}
      {detail.doubt && <p className="doubt">What it reads is not fully known: <Prose text={detail.doubt} /></p>}
      <dl>
        {Object.entries(facts).filter(([, value]) => value).map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
      </dl>
      <Listing title={`${noun}s`} items={detail.columns}>
        {({ name, type }) => (
          <Fragment key={name}>
            <div className="line">
              <button className="link" title={`Follow this ${noun.toLowerCase()}`} onClick={() => followColumn(node.id, name, ...within(name))}>{name}</button>
              <span className="note">{type}</span>
            </div>
            {Object.hasOwn(detail.column_facts, name) && <About facts={detail.column_facts[name]!} />}
          </Fragment>
        )}
      </Listing>
      {!detail.columns_complete && detail.columns.length > 0 && <p className="quiet">It may have more columns than these.</p>}
      <Listing title="Tests" items={[...detail.tests.entries()]}>
        {([index, { name, columns }]) => (
          <div className="line" key={index}>
            <span className="label" title={name}>{name}</span>
            <span className="note">{columns.join(", ")}</span>
          </div>
        )}
      </Listing>
      <Listing title="Schema history" items={detail.history}>
        {(version) => <Version key={version.since + version.run_id} version={version} />}
      </Listing>
    </div>
  );
}

function About({ facts: { description, stability, deprecation, is_unmatched } }: { facts: ColumnFacts }) {
  if (!description && stability === "stable" && !is_unmatched) return null;
  return (
    <div className="about note">
      {stability !== "stable" && <span className="badge">{stability}</span>} {description} <Prose text={deprecation} /> {is_unmatched && <i>It matches no column.</i>}
    </div>
  );
}

function Listing<T>({ title, items, children }: { title: string; items: T[]; children(item: T): ReactNode }) {
  if (!items.length) return null;
  return (
    <>
      <h3>{title} <span className="note">{items.length}</span></h3>
      <Paged items={items}>{children}</Paged>
    </>
  );
}

function LatestRun({ run }: { run: Run }) {
  return (
    <>
      {run.state && `${run.state}, `}
      <Time at={run.at} />
      {run.dag_id && run.run_id && <div><AirflowLink dag={run.dag_id} run={run.run_id} /></div>}
    </>
  );
}

function Version({ version: { since, added, dropped, retyped } }: { version: Detail["history"][number] }) {
  const changes = Object.entries({ Added: added, Dropped: dropped, Retyped: retyped }).filter(([, names]) => names.length);
  return (
    <div className="version">
      <Time at={since} />
      {changes.map(([verb, names]) => (
        <div className="note" key={verb}>{verb} {names.join(", ")}</div>
      ))}
    </div>
  );
}
