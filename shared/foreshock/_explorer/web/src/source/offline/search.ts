import type { ColumnRef } from "../types";
import type { Estate, Head } from "./format";

const MOST = 50;

/** The last word, or what follows its last dot, is looked for in the column, and the rest in its table too. */
export function searchColumns(head: Head, estate: Estate, text: string): ColumnRef[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const last = words.pop();
  if (!last) return [];
  const wanted = last.slice(last.lastIndexOf(".") + 1);
  words.push(last.slice(0, Math.max(0, last.lastIndexOf("."))));
  const hits: (ColumnRef & { rank: number })[] = [];
  head.nodes.forEach(([node, name, , , , , group], number) => {
    const names = `${group}.${name}`.toLowerCase();
    for (const column of estate.listed[number] ?? estate.columns[number]!) {
      const lower = column.toLowerCase();
      if (lower.includes(wanted) && words.every((word) => names.includes(word) || lower.includes(word))) {
        hits.push({ node, column, rank: lower === wanted ? 0 : lower.startsWith(wanted) ? 1 : 2 });
      }
    }
  });
  hits.sort((a, b) => a.rank - b.rank || a.column.length - b.column.length || (a.node < b.node ? -1 : 1));
  return hits.slice(0, MOST).map(({ node, column }) => ({ node, column }));
}
