// Writes NOTICES.txt beside the bundle. Vite's own `build.license` misses a package that another has inlined, and passes
// one that has no licence text.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

// These ask only that their notice goes along, so they may be part of a work under Apache-2.0.
const ALLOWED = new Set(["MIT", "ISC", "BSD-2-Clause", "BSD-3-Clause"]);
// It is published without its licence file. Its source names the one at the root of React's repository.
const LICENSED_WITH = { "react-compiler-runtime": "react" };

const packageOf = (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path.replaceAll("\\", "/"))?.[1];
const folderOf = (name) => join(import.meta.dirname, "node_modules", name);
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** A file that was itself built names what it holds in its source map. */
const inlinedIn = (file) => (existsSync(`${file}.map`) ? readJson(`${file}.map`).sources : []);

function licenceText(name) {
  const folder = folderOf(LICENSED_WITH[name] ?? name);
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  const text = file ? readFileSync(join(folder, file), "utf8").trim() : "";
  if (!/copyright/i.test(text)) throw new Error(`${name} has no licence text with a copyright: see notices.js.`);
  return text;
}

function notice(name) {
  const { version, license } = readJson(join(folderOf(name), "package.json"));
  if (!ALLOWED.has(license)) throw new Error(`${name} is under ${license}, which notices.js does not allow.`);
  return `${"=".repeat(80)}\n${name} ${version} (${license})\n\n${licenceText(name)}\n`;
}

export const notices = {
  name: "notices",
  generateBundle(_, bundle) {
    const files = Object.values(bundle).flatMap((each) => each.moduleIds ?? []);
    const names = new Set([...files, ...files.flatMap(inlinedIn)].map(packageOf).filter(Boolean));
    const head = "Foreshock's lineage page is under the Apache License 2.0. It contains these packages, under their own.\n";
    this.emitFile({ type: "asset", fileName: "NOTICES.txt", source: [head, ...[...names].sort().map(notice)].join("\n") });
  },
};
