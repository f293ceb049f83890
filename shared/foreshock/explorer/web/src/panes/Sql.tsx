import { type CSSProperties, useLayoutEffect, useRef } from "react";
import type { Detail, Role } from "../source/types";

const ROLES: Record<Role, string> = { value: "carries the value", rows: "decides rows", named: "names it" };

/** A line that wraps goes on to the right of where it began. */
const hanging = (line: string) => ({ "--hang": `${Math.min(line.search(/\S|$/), 16) + 2}ch` }) as CSSProperties;

export function Sql({ detail: { sql, highlights } }: { detail: Detail }) {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const first = box.current?.querySelector<HTMLElement>("[data-role]");
    if (box.current && first) box.current.scrollTop = first.offsetTop - box.current.clientHeight / 4;
  }, [highlights]);
  const roles = new Map(highlights.map(({ line, role }) => [line, role]));
  return (
    <>
      <pre className="sql" ref={box} tabIndex={0} aria-label="SQL">
        {sql.split(/\r?\n/).map((text, index) => (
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
        </p>
      )}
    </>
  );
}
