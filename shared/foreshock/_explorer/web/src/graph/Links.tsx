import { ViewportPortal } from "@xyflow/react";
import type { Route } from "./layout";

/** One SVG for all links: their ends are known from the layout, so nothing waits to be measured. */
export function Links({ routes, lit }: { routes: Route[]; lit: string | null }) {
  const isLit = ({ from, to }: Route) => from === lit || to === lit;
  const litLast = [...routes.filter((route) => !isLit(route)), ...routes.filter(isLit)];
  return (
    <ViewportPortal>
      <svg className="graph-links" aria-hidden>
        {["graph-arrow", "graph-arrow-lit"].map((id) => (
          <marker key={id} id={id} markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="8" refX="7" refY="4" orient="auto">
            <path d="M0,0L7,4L0,8Z" />
          </marker>
        ))}
        {litLast.map((route) => (
          <path
            key={route.key}
            className="graph-link"
            d={route.path}
            data-kind={route.kind}
            data-from={route.from}
            data-to={route.to}
            data-lit={isLit(route)}
            markerEnd={isLit(route) || route.kind === "value" ? "url(#graph-arrow-lit)" : "url(#graph-arrow)"}
          />
        ))}
      </svg>
    </ViewportPortal>
  );
}

const MEANINGS = { value: "carries the value", rows: "decides rows", named: "must exist" };

export function Legend() {
  return (
    <ul className="graph-legend" aria-label="Legend">
      {Object.entries(MEANINGS).map(([kind, meaning]) => (
        <li key={kind}>
          <svg width="26" height="8" aria-hidden>
            <path className="graph-link" data-kind={kind} d="M1,4H25" />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}
