import type { Evidence, Verdict } from "../types";
import type { Cited, Labels } from "./format";

/** What a change did to one table, as its readers meet it. */
export interface Shift {
  via: number[];
  /** How its columns differ: `-name` dropped, `~name` renamed, `#7` otherwise, or empty. `#7+` only gains, `#7-` only loses. */
  shape: string;
  /** The columns that it loses or gains. */
  touched: string[];
  drifted: Set<string>;
  stoppedBy?: number;
  doubted?: number;
  /** Why an inlined model breaks. */
  faults?: Evidence[];
  dropped?: boolean;
  relays?: boolean;
}

export interface Reason {
  verdict: Verdict;
  inputs: number[];
  evidence: Evidence[];
}

/** One node's labels, with the changed inputs that it meets. */
export class Reader {
  readonly inputs = new Map<number, Shift>();

  constructor(
    readonly labels: Labels,
    private readonly texts: string[],
    readonly name: (node: number) => string,
    /** Puts a rename's new name into a text. */
    readonly named: (text: string) => string,
  ) {}

  /** A text about one input's column has blanks for their names. */
  cite(cited: Cited[], input?: number, column = ""): Evidence[] {
    const table = input === undefined ? "" : this.name(input);
    const text = (number: number) =>
      this.named(this.texts[number]!.replaceAll("\x02", () => table).replaceAll("\x01", () => column));
    return cited.map(([line, message, help, file]) => ({
      file: this.texts[file]!,
      line: line || null,
      message: text(message),
      help: text(help) || null,
    }));
  }

  /** Points at where it names that input. */
  about(verdict: Verdict, input: number, message: string, help: string | null = null): Reason {
    const place = this.labels.inputs!.find((each) => each[0] === input)![1];
    return { verdict, inputs: [input], evidence: this.cite([place]).map((each) => ({ ...each, message, help })) };
  }
}
