import { useEffect, useMemo, useState } from "react";
import { Breaks } from "./panes/Breaks";
import { DetailPane } from "./panes/DetailPane";
import { Finder } from "./panes/Finder";
import { ImpactList } from "./panes/ImpactList";
import { Boundary, EmptyEstate, Pending, Unknown } from "./panes/messages";
import { Prose } from "./panes/parts";
import { Stage } from "./panes/Stage";
import { Controls, Header } from "./panes/Toolbar";
import { useAnswer, useStable } from "./state/answer";
import { centresOf, type Estate, EstateContext, useEstate } from "./state/estate";
import { inspect, usePlace } from "./state/place";
import { inWords, questionOf } from "./state/question";
import { type Theme, useTheme } from "./state/theme";

const isWide = () => matchMedia("(min-width: 1200px)").matches;

export function App({ connect, onDrawn }: { connect(): Promise<Estate>; onDrawn(): void }) {
  const [theme, toggleTheme] = useTheme();
  const estate = useAnswer(connect);
  if (!estate.value) return <Pending answer={estate} />;
  if (!estate.value.nodes.size) return <EmptyEstate notes={estate.value.overview.notes} />;
  return (
    <EstateContext value={estate.value}>
      <Explorer theme={theme} toggleTheme={toggleTheme} onDrawn={onDrawn} />
    </EstateContext>
  );
}

function useShortcuts(showFinder: (shown: boolean) => void) {
  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      const typing = event.target instanceof HTMLInputElement && event.target.type !== "checkbox";
      if (event.defaultPrevented || typing || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") inspect(null);
      if (event.key !== "/") return;
      event.preventDefault();
      showFinder(true);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [showFinder]);
}

function Explorer({ theme, toggleTheme, onDrawn }: { theme: Theme; toggleTheme(): void; onDrawn(): void }) {
  const estate = useEstate();
  const { source, nodes, overview } = estate;
  const place = usePlace();
  const { mode, node, dag, task } = place;
  // `calls` counts the times that the finder was asked for: each puts the cursor in its search box.
  const [finder, setFinder] = useState({ shown: isWide(), calls: 0 });
  const showFinder = (shown: boolean) => setFinder({ shown, calls: finder.calls + 1 });
  const foldFinder = () => finder.shown && !isWide() && showFinder(false);
  useShortcuts(showFinder);

  const centres = useMemo(() => centresOf(estate, { node, dag, task }), [estate, node, dag, task]);
  const centre = centres.length === 1 ? nodes.get(centres[0] ?? "") : undefined;
  const columns = place.columns.slice(0, { lineage: 0, breaks: 0, impact: 1, columns: Infinity }[mode]);
  const chosen = useStable(centre ? columns.map((column) => ({ node: centre.id, column })) : []);
  const asked = useStable(mode === "impact" && centre ? questionOf(source, place, centre.id) : null);
  const question = typeof asked === "string" ? null : asked;
  const impact = useAnswer(useMemo(() => question && (() => source.impact(question)), [source, question]));
  const change = question && centre ? inWords(question, centre.name) : null;
  const inspected = nodes.get(place.inspect ?? "");

  function hint(): string | null {
    if (mode === "lineage") return null;
    if (!centre) return "Ctrl-click a task or a table to pick its columns.";
    if (typeof asked === "string") return asked;
    return mode === "columns" && !chosen.length ? "Pick one or more columns to see their paths." : null;
  }

  function main() {
    if (mode === "breaks") return <Breaks inspected={place.inspect} />;
    if (!centres.length) return <Unknown place={place} />;
    return (
      <>
        <Controls place={place} centre={centre} />
        <Stage {...{ place, centres, chosen, impact, theme, onDrawn }} change={question && inWords(question)} hint={hint()} />
      </>
    );
  }

  return (
    <div className="explorer">
      <Header {...{ place, centre, theme, toggleTheme }} finderShown={finder.shown} showFinder={showFinder} />
      {overview.notes.map((note) => (
        <p className="banner" role="status" key={note}>
          <Prose text={note} />
        </p>
      ))}
      <div className="panes">
        {finder.shown && <Finder centre={centre} calls={finder.calls} onDone={foldFinder} />}
        <main onPointerDownCapture={foldFinder}>
          <Boundary resetOn={place}>{main()}</Boundary>
        </main>
        {(change || inspected) && (
          <aside className="side">
            <Boundary resetOn={place}>
              {change && <ImpactList change={change} impact={impact.value} failed={!!impact.error} place={place} />}
              {inspected && <DetailPane key={inspected.id} node={inspected} chosen={chosen} isCentre={inspected === centre && mode !== "breaks"} />}
            </Boundary>
          </aside>
        )}
      </div>
    </div>
  );
}
