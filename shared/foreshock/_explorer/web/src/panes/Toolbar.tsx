import { useState } from "react";
import type { NodeSummary } from "../source/types";
import { useEstate } from "../state/estate";
import { ALL_STEPS, type Change, go, inspect, type Mode, type Place } from "../state/place";
import { CHANGE_LABELS, changesFor, needsTarget } from "../state/question";
import type { Theme } from "../state/theme";
import { ColumnPicker } from "./ColumnPicker";
import { AirflowLink, Choice, CopyButton } from "./parts";

const MODES = { lineage: "Lineage", columns: "Columns", impact: "Impact", breaks: "Open breaks" };
const DIRECTIONS = { upstream: "Upstream", both: "Both", downstream: "Downstream" };

interface ControlsProps {
  place: Place;
  centre: NodeSummary | undefined;
}

interface HeaderProps extends ControlsProps {
  theme: Theme;
  finderShown: boolean;
  toggleTheme(): void;
  showFinder(shown: boolean): void;
}

export function Header({ place, centre, theme, finderShown, toggleTheme, showFinder }: HeaderProps) {
  const { overview } = useEstate();
  // A DAG has no columns, so the node being inspected takes its place.
  const node = centre?.id ?? place.inspect;
  const subject = node ? { node, dag: null, task: null } : {};
  const enter = (mode: Mode) => go(mode === "columns" || mode === "impact" ? { mode, ...subject } : { mode });
  return (
    <header className="top" data-framed={!!window.frameElement}>
      <button aria-expanded={finderShown} onClick={() => showFinder(!finderShown)}>
        Find <kbd>/</kbd>
      </button>
      <Choice label="Mode" options={MODES} value={place.mode} onChange={enter} />
      <span className="project">
        <b>Foreshock</b> {overview.project}
      </span>
      {window.frameElement && <CopyButton label="Copy link" text={() => location.href} />}
      <button onClick={toggleTheme} aria-label={`Use the ${theme === "dark" ? "light" : "dark"} theme`} title="Switch theme">
        <svg width="14" height="14" viewBox="0 0 14 14" aria-hidden="true">
          <circle cx="7" cy="7" r="6" fill="none" stroke="currentColor" strokeWidth="1.4" />
          <path d="M7 1a6 6 0 0 1 0 12z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}

export function Controls({ place, centre }: ControlsProps) {
  const { mode, dag } = place;
  return (
    <div className="controls">
      {centre ? (
        <button className="link subject" title="Show its details" onClick={() => inspect(centre.id)}>
          {centre.name}
        </button>
      ) : (
        <span className="subject">DAG {dag && <AirflowLink dag={dag} />}</span>
      )}
      {centre && mode !== "lineage" && <ColumnPicker key={centre.id + mode} node={centre.id} place={place} />}
      {centre && mode === "impact" ? <ChangePicker place={place} /> : <Reach place={place} />}
    </div>
  );
}

function Reach({ place }: { place: Place }) {
  const depths = [...new Set([1, 2, 3, 4, 5, place.depth, ALL_STEPS])];
  return (
    <>
      <Choice label="Direction" options={DIRECTIONS} value={place.direction} onChange={(direction) => go({ direction })} />
      <select aria-label="Depth" value={place.depth} onChange={(event) => go({ depth: Number(event.target.value) })}>
        {depths.map((depth) => (
          <option key={depth} value={depth}>
            {depth === ALL_STEPS ? "Any depth" : `Depth ${depth}`}
          </option>
        ))}
      </select>
    </>
  );
}

function ChangePicker({ place }: { place: Place }) {
  const { change, to } = place;
  const possible = changesFor(useEstate().source, place);
  const label = change === "rename" ? "New name" : "New type";
  const [draft, setDraft] = useState({ change, to, text: to ?? "" });
  if (draft.change !== change || draft.to !== to) setDraft({ change, to, text: to ?? "" });
  const submit = (input: HTMLInputElement) => go({ to: input.value.trim() || null });
  return (
    <>
      <select aria-label="Change" value={change} onChange={(event) => go({ change: event.target.value as Change, to: null })}>
        {[...new Set([...possible, change])].map((kind) => (
          <option key={kind} value={kind} disabled={!possible.includes(kind)}>
            {CHANGE_LABELS[kind]}
          </option>
        ))}
      </select>
      {needsTarget(change) && (
        <input
          aria-label={label}
          placeholder={label}
          size={14}
          spellCheck={false}
          value={draft.text}
          onChange={(event) => setDraft({ ...draft, text: event.target.value })}
          onBlur={(event) => submit(event.currentTarget)}
          onKeyDown={(event) => event.key === "Enter" && submit(event.currentTarget)}
        />
      )}
    </>
  );
}
