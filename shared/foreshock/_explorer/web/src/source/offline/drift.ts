// Follows changed values along the edges that the engine found in a reader's SQL.

import { EVERY, ROWS } from "./format";
import type { Reader, Reason, Shift } from "./reader";

const MOST_READINGS = 3;

export function drifts(shift: Shift | undefined, column: string): boolean {
  if (!shift) return false;
  return column === EVERY ? shift.drifted.size > Number(shift.drifted.has(ROWS)) : shift.drifted.has(column);
}

export interface Flow {
  drifted: Set<string>;
  /** Why its values or rows can change. */
  reason: Reason | null;
  /** Where it names a drifting column whose values go nowhere. */
  named: Reason | null;
}

/** `shifts` are of all nodes: what a job writes comes from the job's inputs, which are not the table's own. */
export function flow(reader: Reader, shifts: Map<number, Shift>): Flow {
  const { flows = [], passes = [], withheld = [], keys = [] } = reader.labels;
  const drifted = new Set<string>();
  const causes: Reason[] = [];
  const named: Reason[] = [];
  for (const [input, column, targets, why] of flows) {
    if (!drifts(shifts.get(input), column)) continue;
    targets.forEach((target) => drifted.add(target));
    const found = targets.length ? causes : named;
    const evidence = found.length < MOST_READINGS ? reader.cite(why, input, column) : [];
    found.push({ verdict: "drifts", inputs: [input], evidence });
  }
  for (const input of passes) {
    const passed = [...(shifts.get(input)?.drifted ?? [])].filter((each) => each !== ROWS && !withheld.includes(each));
    passed.forEach((column) => drifted.add(column).add(keys.includes(column) ? ROWS : column));
    if (passed.length && reader.inputs.has(input)) {
      const message = `\`*\` takes \`${passed[0]}\` from ${reader.name(input)}, which can change`;
      causes.push(reader.about("drifts", input, message));
    }
  }
  return { drifted, reason: together(causes), named: together(named) };
}

export function cautions(reader: Reader): Reason[] {
  return (reader.labels.cautions ?? [])
    .filter(([input, column]) => drifts(reader.inputs.get(input), column))
    .map(([input, column, why]) => {
      return { verdict: "unproven", inputs: [input], evidence: reader.cite(why, input, column) };
    });
}

function together(reasons: Reason[]): Reason | null {
  if (!reasons.length) return null;
  return { verdict: "drifts", inputs: reasons.flatMap((r) => r.inputs), evidence: reasons.flatMap((r) => r.evidence) };
}
