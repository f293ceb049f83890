import { type KeyboardEvent, useCallback, useRef, useState } from "react";
import type { Detail } from "../source/types";
import { useAnswer } from "../state/answer";
import { useEstate } from "../state/estate";
import { go, type Place } from "../state/place";
import { useCursor } from "./cursor";
import { Pending } from "./messages";

const WHOLE_TABLE = "The whole table";

export function ColumnPicker({ node, place }: { node: string; place: Place }) {
  const { source } = useEstate();
  const several = place.mode === "columns";
  const picked = several ? place.columns : place.columns.slice(0, 1);
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const detail = useAnswer(useCallback(() => source.detail(node, []), [source, node]));

  function close() {
    setOpen(false);
    button.current?.focus();
  }

  function pick(name: string) {
    const toggled = picked.includes(name) ? picked.filter((other) => other !== name) : [...picked, name];
    go({ columns: several ? toggled : name ? [name] : [] });
    if (!several) close();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape" || !open) return;
    event.preventDefault();
    close();
  }

  return (
    <div className="picker" onKeyDown={onKeyDown} onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || setOpen(false)}>
      <button ref={button} aria-label={several ? "Pick columns" : "Pick a column"} aria-expanded={open} onClick={() => setOpen(!open)}>
        <span>{picked.join(", ") || (several ? "Pick columns" : WHOLE_TABLE)}</span> ▾
      </button>
      {open && (
        <div className="popover" onMouseDown={(event) => event.target instanceof HTMLInputElement || event.preventDefault()}>
          {detail.value ? <Options {...{ picked, several, pick }} detail={detail.value} /> : <Pending answer={detail} />}
        </div>
      )}
    </div>
  );
}

interface OptionsProps {
  detail: Detail;
  picked: string[];
  several: boolean;
  pick(name: string): void;
}

function Options({ detail, picked, several, pick }: OptionsProps) {
  const { source } = useEstate();
  const [text, setText] = useState("");
  const typed = text.trim();
  const unlisted = (name: string) => !detail.columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  const mayType = !detail.columns_complete || (!several && source.changes.includes("add"));
  const extra = [...new Set([...picked, ...(typed && mayType ? [typed] : [])])].filter(unlisted);
  const options = [
    ...(several || typed ? [] : [{ name: "", type: "" }]),
    ...detail.columns,
    ...extra.map((name) => ({ name, type: "not listed" })),
  ].filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
  const cursor = useCursor(options.length);

  function onKeyDown(event: KeyboardEvent) {
    cursor.step(event);
    const option = options[cursor.at];
    if (event.key !== "Enter" || !option) return;
    event.preventDefault();
    pick(option.name);
  }

  return (
    <>
      <input
        {...cursor.box}
        autoFocus
        aria-label="Column name"
        placeholder={mayType ? "Filter, or type a name" : "Filter"}
        spellCheck={false}
        value={text}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setText(event.target.value);
          cursor.moveTo(0);
        }}
      />
      <div className="rows" id={cursor.list} role="listbox" tabIndex={-1} aria-multiselectable={several}>
        {options.map(({ name, type }, index) => (
          <div
            className="row"
            role="option"
            key={name}
            id={cursor.idOf(index)}
            aria-selected={picked.includes(name)}
            data-cursor={index === cursor.at}
            onClick={() => pick(name)}
          >
            <span className="mark" aria-hidden="true">{picked.includes(name) && "✓"}</span>
            <span className="label">{name || WHOLE_TABLE}</span>
            <span className="note">{type}</span>
          </div>
        ))}
      </div>
      {!detail.columns_complete && <p className="quiet">It may have more columns than are listed. Type a name to use it.</p>}
      {!options.length && detail.columns_complete && <p className="quiet">No column matches.</p>}
    </>
  );
}
