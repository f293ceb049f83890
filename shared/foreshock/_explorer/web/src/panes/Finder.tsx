import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import type { NodeSummary } from "../source/types";
import { useAnswer } from "../state/answer";
import { useEstate } from "../state/estate";
import { centreOn, centreOnDag, followColumn } from "../state/place";
import { branchesAbove, foundRows, openRows, PAGE, type Row, treeOf } from "../state/tree";
import { useCursor } from "./cursor";
import { Pending } from "./messages";

const FIRST_MATCHES = 15;
const TYPING_PAUSE_MS = 120;

function useColumnRows(text: string) {
  const { source, nodes } = useEstate();
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const ask = useMemo(() => {
    if (!text || text !== settled) return null;
    return async () =>
      (await source.searchColumns(text)).map((column): Row => {
        const note = nodes.get(column.node)?.name ?? column.node;
        return { kind: "column", key: JSON.stringify(column), level: 1, label: column.column, note, column };
      });
  }, [source, nodes, text, settled]);
  return useAnswer(ask);
}

/** How many children each branch shows. The branches above the centre open as it moves. */
function useShown(centre: NodeSummary | undefined, sections: string[]) {
  const [shown, setShown] = useState(() => new Map(sections.map((key) => [key, PAGE])));
  useEffect(() => {
    if (!centre) return;
    setShown((old) => new Map([...old, ...branchesAbove(centre).map((key) => [key, old.get(key) || PAGE] as const)]));
  }, [centre]);
  return [shown, (key: string, count: number) => setShown((old) => new Map(old).set(key, count))] as const;
}

export function Finder({ centre, calls, onDone }: { centre: NodeSummary | undefined; calls: number; onDone(): void }) {
  const { nodes } = useEstate().overview;
  const tree = useMemo(() => treeOf(nodes), [nodes]);
  const [shown, show] = useShown(centre, tree.map(({ key }) => key));
  const [typed, setTyped] = useState("");
  const [matches, setMatches] = useState(FIRST_MATCHES);
  const text = typed.trim();
  const columns = useColumnRows(text);
  const named = useMemo(() => (text ? foundRows(nodes, text, matches) : openRows(tree, shown)), [nodes, tree, text, matches, shown]);
  const rows = [...named, ...(columns.value ?? [])];
  const cursor = useCursor(rows.length);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (!calls) return;
    input.current?.focus();
    input.current?.select();
  }, [calls]);

  function search(value: string) {
    setTyped(value);
    setMatches(FIRST_MATCHES);
    cursor.moveTo(0);
  }

  function choose(row: Row) {
    if (row.kind === "more") return text ? setMatches(matches + PAGE) : show(row.of, (shown.get(row.of) ?? 0) + PAGE);
    if (row.kind === "branch") {
      if (row.dag && !row.open) centreOnDag(row.dag);
      return show(row.key, row.open ? 0 : PAGE);
    }
    if (row.kind === "node") centreOn(row.id);
    if (row.kind === "dag") centreOnDag(row.dag);
    if (row.kind === "column") followColumn(row.column.node, row.column.column);
    if (text) input.current?.blur();
    onDone();
  }

  function onKeyDown(event: KeyboardEvent) {
    cursor.step(event);
    const row = rows[cursor.at];
    if (event.key === "/" && !typed) event.preventDefault();
    if (event.key === "Escape") {
      if (typed) return search("");
      input.current?.blur();
      onDone();
    }
    if (!row) return;
    if (event.key === "Enter") choose(row);
    if (event.key === "ArrowRight" && row.kind === "branch" && !row.open) show(row.key, PAGE);
    if (event.key !== "ArrowLeft" || text) return;
    if (row.kind === "branch" && row.open) show(row.key, 0);
    else if (row.level > 1) cursor.moveTo(rows.findLastIndex(({ level }, index) => index < cursor.at && level < row.level));
  }

  return (
    <nav className="finder" aria-label="Estate">
      <input
        {...cursor.box}
        ref={input}
        aria-label="Search"
        aria-haspopup="tree"
        placeholder="Search names and columns"
        spellCheck={false}
        value={typed}
        onChange={(event) => search(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="rows" id={cursor.list} role="tree" tabIndex={-1}>
        {rows.map((row, index) => (
          <div
            className="row"
            role="treeitem"
            key={row.key}
            id={cursor.idOf(index)}
            title={row.kind === "column" ? `${row.note}.${row.label}` : row.label}
            aria-level={row.level}
            aria-expanded={row.kind === "branch" ? row.open : undefined}
            aria-selected={row.kind === "node" && row.id === centre?.id}
            data-kind={row.kind}
            data-cursor={index === cursor.at}
            onClick={() => {
              cursor.moveTo(index);
              input.current?.focus();
              choose(row);
            }}
          >
            {row.kind === "branch" && <span className="mark" aria-hidden="true">{row.open ? "▾" : "▸"}</span>}
            <span className="label">{row.label}</span>
            <span className="note">{row.note}</span>
          </div>
        ))}
        {columns.error && <Pending answer={columns} />}
        {columns.value && !rows.length && <p className="quiet">No name or column matches.</p>}
      </div>
    </nav>
  );
}
