import type { Verdict } from "../source/types";

/** Gravest first. The glyph says what the colour says, for those who cannot tell colours apart. */
export const GLYPHS: Record<Verdict, string> = {
  breaks: "✕",
  unproven: "?",
  blocked: "■",
  drifts: "≈",
  reshaped: "◆",
  reads: "→",
};

export const VERDICTS = Object.keys(GLYPHS) as Verdict[];

/** Lower is graver. */
export function gravity(verdict: Verdict | undefined): number {
  return verdict ? VERDICTS.indexOf(verdict) : VERDICTS.length;
}
