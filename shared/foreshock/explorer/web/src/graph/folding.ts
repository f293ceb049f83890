// Chooses the nodes to draw, so that the work of a redraw does not grow with the project.
import type { Link, Side, Subject } from "./subject";

/** Neighbours shown on one side of a node before the rest are folded. */
const FAN = 8;
/** Nodes that opening a view, or one fold, may add. */
const BUDGET = 40;

export interface Fold {
  id: string;
  /** Null for the centres themselves, as in a DAG of hundreds of tasks. */
  anchor: Step | null;
  hidden: string[];
}

interface Step {
  id: string;
  side: Side;
  level: number;
}

export interface Folded {
  shown: string[];
  folds: Fold[];
  links: Link[];
}

class Walk {
  readonly shown = new Set<string>();
  private readonly steps = new Map<string, Step>();
  private waiting: Step[] = [];

  constructor(private readonly subject: Subject) {}

  /** Shows the first of the hidden nodes, then as much of what lies beyond them as there is room for. */
  open({ anchor, hidden }: Omit<Fold, "id">): void {
    const limit = this.shown.size + BUDGET;
    for (const id of hidden.slice(0, BUDGET)) {
      if (anchor) this.visit({ id, side: anchor.side, level: anchor.level + 1 });
      else for (const side of this.subject.sides) this.visit({ id, side, level: 0 });
    }
    for (let step = this.next(); step; step = this.next()) this.spread(step, limit - this.shown.size);
  }

  folds(): Fold[] {
    const folds: Fold[] = [{ id: "fold:centres", anchor: null, hidden: this.hiddenOf(this.subject.roots) }];
    for (const [key, anchor] of this.steps) {
      folds.push({ id: `fold:${key}`, anchor, hidden: this.hiddenOf(this.neighbours(anchor)) });
    }
    return folds.filter(({ hidden }) => hidden.length > 0);
  }

  private visit(step: Step): void {
    const key = `${step.side}:${step.id}`;
    if ((this.steps.get(key)?.level ?? Infinity) <= step.level) return;
    this.shown.add(step.id);
    this.steps.set(key, step);
    this.waiting.push(step);
  }

  private next(): Step | undefined {
    return this.waiting.sort((a, b) => this.urgency(a.id) - this.urgency(b.id) || a.level - b.level).shift();
  }

  private spread(step: Step, room: number): void {
    const neighbours = this.neighbours(step);
    const hidden = this.hiddenOf(neighbours);
    // "+1 more" would take the room of the node that it hides.
    const count = Math.min(hidden.length === FAN + 1 ? hidden.length : FAN, Math.max(room, 0));
    for (const id of [...neighbours.filter((id) => this.shown.has(id)), ...hidden.slice(0, count)]) {
      this.visit({ id, side: step.side, level: step.level + 1 });
    }
  }

  private neighbours({ id, side, level }: Step): string[] {
    if (level >= this.subject.depth) return [];
    const links = this.subject.links[side].get(id) ?? [];
    return [...new Set(links.map((link) => (side === "upstream" ? link.from : link.to)))];
  }

  private hiddenOf(ids: string[]): string[] {
    return ids.filter((id) => !this.shown.has(id)).sort((a, b) => this.urgency(a) - this.urgency(b));
  }

  private urgency(id: string): number {
    return this.subject.urgency.get(id) ?? 0;
  }
}

/** `opened` is replayed in order, so that unfolding never takes a node away. */
export function fold(subject: Subject, opened: string[]): Folded {
  const walk = new Walk(subject);
  walk.open({ anchor: null, hidden: subject.roots });
  for (const id of opened) {
    const found = walk.folds().find((each) => each.id === id);
    if (found) walk.open(found);
  }
  const shown = [...walk.shown];
  const folds = walk.folds();
  const links = shown.flatMap((id) => subject.links.upstream.get(id) ?? []).filter(({ from }) => walk.shown.has(from));
  return { shown, folds, links: [...links, ...folds.flatMap(linkOfFold)] };
}

function linkOfFold({ id, anchor }: Fold): Link[] {
  if (!anchor) return [];
  const [from, to] = anchor.side === "upstream" ? [id, anchor.id] : [anchor.id, id];
  return [{ from, to, kind: "folded" }];
}
