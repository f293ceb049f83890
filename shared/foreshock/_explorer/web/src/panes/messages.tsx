import { Component, type ReactNode } from "react";
import { SourceError } from "../source/types";
import type { Answer } from "../state/answer";
import { centreOn, centreOnDag, type Place } from "../state/place";
import { Prose } from "./parts";

export function Message({ title, role = "status", children }: { title: string; role?: string; children: ReactNode }) {
  return (
    <div className="message" role={role}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

const FAILURES = { login: "You are not logged in", refused: "That could not be answered", unreachable: "The server did not answer" };

function Failure({ error, retry }: { error: Error; retry(): void }) {
  return (
    <Message title={error instanceof SourceError ? FAILURES[error.kind] : "Something went wrong"} role="alert">
      <p><Prose text={error.message} /></p>
      <button onClick={retry}>Try again</button>
    </Message>
  );
}

/** What stands in for an answer that has not come. */
export function Pending({ answer }: { answer: Answer<unknown> }) {
  return answer.error ? <Failure error={answer.error} retry={answer.retry} /> : <p className="message loading">Loading…</p>;
}

export function EmptyEstate({ notes }: { notes: string[] }) {
  return (
    <Message title="No lineage yet">
      {notes.map((note) => (
        <p key={note}><Prose text={note} /></p>
      ))}
      <p>Models appear once a dbt project is published to Foreshock, and tasks once Airflow's DAGs have been read.</p>
      <button onClick={() => location.reload()}>Look again</button>
    </Message>
  );
}

export function Unknown({ place: { node, dag, task } }: { place: Place }) {
  return (
    <Message title={`No lineage for ${node ?? (task ? `${dag}.${task}` : dag)} yet`}>
      <p>
        {node
          ? "It may have been renamed or removed, or not have been published yet. Press / to search."
          : "A task appears once its DAG has been read and it has SQL, inlets or outlets. SQL that Python code sends is seen when the task runs."}
      </p>
      {!node && dag && task && <button onClick={() => centreOnDag(dag)}>Show its DAG</button>}
      <button onClick={() => centreOn(null)}>Explore the estate</button>
    </Message>
  );
}

interface BoundaryProps {
  resetOn?: unknown;
  children: ReactNode;
}

export class Boundary extends Component<BoundaryProps, { error: Error | null }> {
  state = { error: null as Error | null };

  static getDerivedStateFromError(error: unknown) {
    return { error: error instanceof Error ? error : new Error(String(error)) };
  }

  componentDidUpdate(before: BoundaryProps) {
    if (this.state.error && before.resetOn !== this.props.resetOn) this.setState({ error: null });
  }

  render() {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => this.setState({ error: null })} /> : this.props.children;
  }
}
