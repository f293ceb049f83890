// Answers from a server. Every URL is relative to the page, so any prefix works.

import { SourceError } from "./types";
import type { ColumnRef, Source } from "./types";

interface LiveBoot {
  api: string;
  airflow?: string | null;
}

type Parameters = Record<string, string | number | null>;

const PATIENCE_SECONDS = 90;
const DEEPEST = 10_000;

export function liveSource(boot: LiveBoot): Source {
  const ask = <Answer>(path: string, parameters: Parameters = {}) => request<Answer>(boot, path, parameters);
  return {
    changes: ["drop", "rename", "retype", "add", "logic"],
    overview: () => ask("explorer/overview"),
    async searchColumns(text) {
      if (!text.trim()) return [];
      type Matches = { matches: { node: { id: string }; column: string }[] };
      const found = await ask<Matches>("search", { q: text.slice(0, 500), kind: "column", limit: 50 });
      return found.matches.map((match) => ({ node: match.node.id, column: match.column }));
    },
    detail: (id, chosen) => ask("explorer/detail", { node: id, chosen: packed(chosen) }),
    paths: (chosen, direction, depth) =>
      ask("explorer/paths", { chosen: packed(chosen), direction, depth: Math.min(depth, DEEPEST) }),
    impact: ({ node, column, change, to }) => ask("impact", { table: node, column, change, to: to || null }),
    breaks: () => ask("explorer/breaks"),
  };
}

function packed(chosen: ColumnRef[]): string {
  return JSON.stringify(chosen.map(({ node, column }) => ({ node, column })));
}

async function request<Answer>(boot: LiveBoot, path: string, parameters: Parameters): Promise<Answer> {
  // Not the page's own address as the base: fetch refuses one that holds a password.
  const url = new URL(`${boot.api}/${path}`, location.origin + location.pathname);
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== null) url.searchParams.set(name, String(value));
  }
  const response = await send(url);
  // The API never redirects, so that is a proxy on its way to a login form.
  if (response.status === 401 || response.type === "opaqueredirect") {
    const advice = boot.airflow ? "Log in to Airflow again, then reload this page." : "Reload this page to log in again.";
    throw new SourceError(`Your login has ended. ${advice}`, "login");
  }
  const body: unknown = await response.json().catch(() => null);
  if (response.ok && body !== null) return body as Answer;
  const said = (body as { detail?: unknown } | null)?.detail;
  const message =
    typeof said === "string"
      ? said
      : `The server's reply (HTTP ${response.status}) was not Foreshock's. It may be restarting: try again in a moment.`;
  throw new SourceError(message, typeof said === "string" && response.status < 500 ? "refused" : "unreachable");
}

async function send(url: URL): Promise<Response> {
  const signal = AbortSignal.timeout(PATIENCE_SECONDS * 1000);
  try {
    return await fetch(url, { headers: { Accept: "application/json" }, redirect: "manual", signal });
  } catch {
    const what = signal.aborted ? `gave no answer in ${PATIENCE_SECONDS} seconds` : "cannot be reached";
    throw new SourceError(`The server ${what}. Check that it is running and that you are online, then try again.`, "unreachable");
  }
}
