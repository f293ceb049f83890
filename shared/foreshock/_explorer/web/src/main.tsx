import { createRoot } from "react-dom/client";
import "./theme.css";
import "./panes/layout.css";
import "./panes/panes.css";
import { App } from "./App";
import { Boundary } from "./panes/messages";
import { liveSource } from "./source/live";
import { offlineSource } from "./source/offline";
import type { Source } from "./source/types";
import { startAt } from "./state/place";

type Boot = { mode: "live"; api: string; airflow: string | null } | { mode: "offline"; snapshot: string; start?: string };

declare global {
  interface Window {
    foreshock?: { source: Source };
  }
}

const root = document.getElementById("root") ?? document.body.appendChild(document.createElement("div"));
root.id = "root";

async function connect() {
  const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "") as Boot;
  if (boot.mode === "offline" && boot.start) startAt(boot.start);
  const source = boot.mode === "live" ? liveSource(boot) : await offlineSource(boot);
  window.foreshock = { source };
  const overview = await source.overview();
  const nodes = new Map(overview.nodes.map((node) => [node.id, node]));
  return { source, overview, nodes, airflow: boot.mode === "live" ? boot.airflow : null };
}

function markDrawn() {
  root.dataset.ready = "true";
  root.dataset.draws = String(Number(root.dataset.draws ?? 0) + 1);
}

createRoot(root).render(
  <Boundary>
    <App connect={connect} onDrawn={markDrawn} />
  </Boundary>,
);
