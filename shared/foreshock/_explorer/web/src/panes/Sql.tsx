import { type CSSProperties, useLayoutEffect, useRef, useState } from "react";
import type { ColumnRef, Detail, Role } from "../source/types";

const ROLES: Record<Role, string> = { value: "carries the value", rows: "decides rows", named: "names it" };

/** A line that wraps goes on to the right of where it began. */
const hanging = (line: string) => ({ "--hang": `${Math.min(line.search(/\S|$/), 16) + 2}ch` }) as CSSProperties;

export function Sql({ detail: { sql, highlights }, chosen }: { detail: Detail; chosen: ColumnRef[] }) {
  const lines = sql.split(/\r?\n/);
  const roles = new Map(highlights.map(({ line, role }) => [line, role]));
  const lit = [...roles.keys()].sort((a, b) => a - b);
  // A line that names the column says more than the `select *` that passes it on.
  const names = (line: number) => chosen.some(({ column }) => lines[line - 1]?.toLowerCase().includes(column.toLowerCase()));
  const [steps, setSteps] = useState(0);
  const at = (Math.max(lit.findIndex(names), 0) + steps) % lit.length;
  const current = lit[at];
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const line = box.current?.querySelector<HTMLElement>(`[data-line="${current}"]`);
    if (box.current && line) box.current.scrollTop = line.offsetTop - box.current.clientHeight / 4;
  }, [current]);
  return (
    <>
      <pre className="sql" ref={box} tabIndex={0} aria-label="SQL">
        {lines.map((text, index) => (
          <span key={index} data-line={index + 1} data-role={roles.get(index + 1)} style={hanging(text)}>
            {text + "\n"}
          </span>
        ))}
      </pre>
      {roles.size > 0 && (
        <p className="key">
          {[...new Set(roles.values())].map((role) => (
            <span key={role} data-role={role}>{ROLES[role]}</span>
          ))}
          {lit.length > 1 && (
            <button className="link" title="Go to the next highlighted line" onClick={() => setSteps(steps + 1)}>
              {at + 1} of {lit.length} ↓
            </button>
          )}
        </p>
      )}
    </>
  );
}
