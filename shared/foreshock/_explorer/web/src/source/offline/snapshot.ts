import { SourceError } from "../types";
import type { Head } from "./format";
import { unpack } from "./unpack";

/** Parts are unpacked when first asked for, so that a large estate opens as fast as a small one. */
export class Snapshot {
  private readonly opened = new Map<string, Promise<unknown>>();
  private readonly numbers: Map<string, number>;
  private isReadying = false;

  private constructor(
    readonly head: Head,
    private readonly packed: string[],
  ) {
    this.numbers = new Map(head.nodes.map((node, number) => [node[0], number]));
  }

  static async open(text: string): Promise<Snapshot> {
    const [head = "", ...parts] = text.split(".");
    return new Snapshot(await unpack<Head>(head), parts);
  }

  part<T>(name: string): Promise<T> {
    if (!this.opened.has(name)) this.opened.set(name, unpack(this.packed[this.head.parts.indexOf(name)] ?? ""));
    return this.opened.get(name) as Promise<T>;
  }

  /** The chunk of that kind which holds a node. */
  chunk<T>(kind: "labels" | "details", node: number): Promise<T> {
    return this.part<T>(`${kind} ${Math.floor(node / this.head.chunk)}`);
  }

  /** Readies what choosing a column needs, a part at a time, while the person is still looking. */
  unpackWhenIdle(): void {
    if (this.isReadying) return;
    this.isReadying = true;
    const waiting = this.head.parts.filter((name) => !name.startsWith("details"));
    const later = window.requestIdleCallback ?? ((work: () => void) => setTimeout(work, 50));
    const next = () => {
      const name = waiting.shift();
      // A damaged part is reported to whoever asks for it.
      if (name) later(() => void this.part(name).then(next, next));
    };
    next();
  }

  number(id: string): number {
    const number = this.numbers.get(id);
    if (number === undefined) throw new SourceError(`There is no \`${id}\` in this file.`, "refused");
    return number;
  }

  has(id: string): boolean {
    return this.numbers.has(id);
  }

  id(number: number): string {
    return this.head.nodes[number]![0];
  }
}
