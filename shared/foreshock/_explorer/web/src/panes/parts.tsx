// Small pieces that several panes share.
import { type MouseEvent, type ReactNode, useState } from "react";
import { GLYPHS } from "../graph/verdicts";
import type { Evidence, Position, Verdict } from "../source/types";
import { useEstate } from "../state/estate";
import { inspect } from "../state/place";
import { placeOf, VERDICTS } from "../state/report";
import { PAGE } from "../state/tree";
import { copy } from "./clipboard";

interface ChoiceProps<T> {
  label: string;
  options: Record<T & string, string>;
  value: T;
  onChange(value: T): void;
}

export function Choice<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <div className="choice" role="group" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </div>
  );
}

export function Badge({ verdict }: { verdict: Verdict }) {
  return (
    <span className="badge" data-kind={verdict} style={{ color: `var(--${verdict})` }} title={VERDICTS[verdict]}>
      <span aria-hidden="true">{GLYPHS[verdict]}</span> {verdict}
    </span>
  );
}

export function DropBadge({ position }: { position: Position }) {
  const isOptional = position === "upstream";
  const meaning = isOptional ? "It feeds the change. Refresh it only if its own data is wrong." : "It needs a full refresh.";
  return (
    <span className="drop" data-optional={isOptional} title={meaning}>
      {isOptional ? "DROP optional" : "DROP"}
    </span>
  );
}

/** Inspects the node on a click, if the graph has it. */
export function NodeName({ node }: { node: { id: string; name: string } }) {
  const drawn = useEstate().nodes.get(node.id);
  if (!drawn) return <span className="name">{node.name}</span>;
  return (
    <button className="link name" onClick={() => inspect(node.id)}>
      {drawn.name}
    </button>
  );
}

/** One of Foreshock's own messages, in which names stand between backticks. */
export function Prose({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

export function Reasons({ evidence }: { evidence: Evidence[] }) {
  return evidence.map((item, index) => (
    <div className="reason" key={index}>
      <Prose text={item.message} />
      {item.file && <div className="where">{placeOf(item)}</div>}
    </div>
  ));
}

export function Paged<T>({ items, children }: { items: T[]; children(item: T): ReactNode }) {
  const [count, setCount] = useState(PAGE);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && (
        <button className="link more" onClick={() => setCount(count * 3)}>
          {items.length - count} more…
        </button>
      )}
    </>
  );
}

/** A link cannot leave Airflow's frame, so Airflow's own router is given the address. */
function followInAirflow(event: MouseEvent<HTMLAnchorElement>) {
  if (!window.frameElement || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  parent.history.pushState(null, "", event.currentTarget.href);
  parent.dispatchEvent(new PopStateEvent("popstate"));
}

/** A link to Airflow's page of a DAG, a task or a run. Plain text where there is no Airflow. */
export function AirflowLink({ dag, task, run }: { dag: string; task?: string; run?: string }) {
  const { airflow } = useEstate();
  const label = task ?? run ?? dag;
  if (airflow === null) return label;
  const steps = ["dags", dag, ...(task ? ["tasks", task] : run ? ["runs", run] : [])];
  const base = airflow.replace(/([^/])$/, "$1/");
  return (
    <a href={base + steps.map(encodeURIComponent).join("/")} target="_top" onClick={followInAirflow} title="Open in Airflow">
      {label}
    </a>
  );
}

export function Time({ at }: { at: string }) {
  const date = new Date(at);
  const text = isNaN(date.getTime()) ? at : date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (
    <time dateTime={at} title={at}>
      {text}
    </time>
  );
}

export function CopyButton({ label, text }: { label: string; text(): string }) {
  const [outcome, setOutcome] = useState("");
  return (
    <button aria-live="polite" onBlur={() => setOutcome("")} onClick={async () => setOutcome((await copy(text())) ? "Copied" : "Could not copy")}>
      {outcome || label}
    </button>
  );
}
