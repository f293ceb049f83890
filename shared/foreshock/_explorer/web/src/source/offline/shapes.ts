// Looks up what the engine said of a reader whose inputs have other columns. See _explorer/snapshot_shapes.py.

import type { Reader, Reason } from "./reader";

interface Reaction {
  reasons: Reason[];
  drifted: string[];
  shape: string;
  touched: string[];
}

export interface Rename {
  to: string;
  /** Whether that name is already a column of the reader or of one of its inputs. */
  taken(): boolean;
}

const NOTHING: Reaction = { reasons: [], drifted: [], shape: "", touched: [] };
const ASK = "ask `foreshock impact`, which can judge this";

export function react(reader: Reader, rename: Rename | null): Reaction {
  const shaped = [...reader.inputs].flatMap(([input, { shape }]) => (shape ? [[input, shape] as const] : []));
  if (!shaped.length) return NOTHING;
  const reaction = settled(reader, shaped, rename) ?? asked(reader, shaped);
  const inputs = shaped.map(([input]) => input);
  if (!reaction) return doubt(reader, inputs, "the change reaches it in a way that this file cannot follow");
  // A name that is missing stays so, whatever the new one is.
  if (rename && collides(reader, rename) && !breaking(reader, shaped).length) {
    return doubt(reader, inputs, `\`${rename.to}\` is in use here, and this file cannot tell what follows`);
  }
  return reaction;
}

type Shaped = (readonly [input: number, shape: string])[];

const key = (shaped: Shaped) => shaped.map(([input, shape]) => `${input}${shape}`).join("\t");

/** For columns that it plainly names, hands on or ignores. */
function settled(reader: Reader, shaped: Shaped, rename: Rename | null): Reaction | null {
  const { effects, carries = [], star = [] } = reader.labels;
  if (shaped.some((one) => one[1].startsWith("#") || effects?.[key([one])])) return null;
  const broken = breaking(reader, shaped).map(([input, column, why]): Reason => {
    const advice = rename && { help: `read \`${rename.to}\` instead, or keep both names for a while` };
    const evidence = reader.cite(why, input, column).map((each) => ({ ...each, ...advice }));
    return { verdict: "breaks", inputs: [input], evidence };
  });
  if (broken.length) return { ...NOTHING, reasons: broken };
  const handedOn = new Map(carries);
  const carried = shaped.filter(([input, shape]) => handedOn.get(input)?.includes(shape.slice(1)));
  if (carried.length !== 1) return carried.length ? null : NOTHING;
  const shape = carried[0]![1];
  const touched = [shape.slice(1), ...(rename && shape.startsWith("~") ? [rename.to.toLowerCase()] : [])];
  const message = `it loses ${touched.map((name) => `\`${name}\``).join(" and gains ")}`;
  const evidence = reader.cite(star).map((each) => ({ ...each, message }));
  const inputs = shaped.map(([input]) => input);
  return { reasons: [{ verdict: "reshaped", inputs, evidence }], drifted: [], shape, touched };
}

function breaking(reader: Reader, shaped: Shaped) {
  const lost = new Map(shaped.filter(([, shape]) => !shape.startsWith("#")));
  return (reader.labels.breaks ?? []).filter(([input, column]) => lost.get(input)?.slice(1) === column);
}

function asked(reader: Reader, shaped: Shaped): Reaction | null {
  const effect = reader.labels.effects?.[key(shaped)];
  if (!effect) return null;
  const [reasons, drifted, shape, touched] = effect;
  const lower = (name: string) => reader.named(name).toLowerCase();
  return {
    reasons: reasons.map(([verdict, inputs, why]) => ({ verdict, inputs, evidence: reader.cite(why) })),
    drifted: drifted.map(lower),
    shape,
    touched: touched.map(lower),
  };
}

/** The labels hold for a new name that means nothing to the reader yet. */
function collides(reader: Reader, rename: Rename): boolean {
  const known = ` ${reader.labels.words ?? ""} `;
  return rename.taken() || known.includes(` ${rename.to.toLowerCase()} `);
}

function doubt(reader: Reader, inputs: number[], message: string): Reaction {
  return { ...NOTHING, reasons: [{ ...reader.about("unproven", inputs[0]!, message, ASK), inputs }] };
}
