// Chooses the nodes to draw, so that the work of a redraw does not grow with the project.
import { append, type Link, type Side, type Subject } from "./subject";
import { gravity } from "./verdicts";

/** Nodes shown at one distance from the centre before the rest are folded: about a laptop's height. */
const FAN = 8;
/** Nodes that come out of a fold at once. */
const PAGE = 40;
/** Once this many nodes lie beyond those that were asked for, whatever lies further out is folded. */
const BUDGET = 40;

/** The hidden nodes at one distance from the centre. Level 0 is the centres themselves, as in a DAG of hundreds of tasks. */
export interface Fold {
  id: string;
  side: Side;
  level: number;
  /** The shown nodes that lead to them. */
  anchors: string[];
  hidden: string[];
}

export interface Folded {
  shown: string[];
  folds: Fold[];
  links: Link[];
}

function neighbours({ links }: Subject, id: string, side: Side): string[] {
  return (links[side].get(id) ?? []).map((link) => (side === "upstream" ? link.from : link.to));
}

/** The fewest steps from a centre to each node within the depth. A cycle ends where it meets a known node. */
function distances(subject: Subject, side: Side): Map<string, number> {
  const levels = new Map(subject.roots.map((id) => [id, 0]));
  if (!subject.sides.includes(side)) return levels;
  for (const [id, level] of levels) {
    if (level >= subject.depth) break;
    for (const next of neighbours(subject, id, side)) if (!levels.has(next)) levels.set(next, level + 1);
  }
  return levels;
}

class Walk {
  readonly shown = new Set<string>();
  private readonly levels: Record<Side, Map<string, number>>;

  constructor(private readonly subject: Subject) {
    this.levels = { upstream: distances(subject, "upstream"), downstream: distances(subject, "downstream") };
  }

  /** Shows `ids`, then as much of what lies beyond them as there is room for. */
  open(ids: string[], sides: Side[]): void {
    for (const id of ids) this.shown.add(id);
    const growing = sides.filter((side) => ids.some((id) => this.onward(id, side).length > 0));
    for (const side of growing) {
      const limit = this.shown.size + BUDGET / growing.length;
      let front = ids;
      while (front.length && this.shown.size < limit) {
        const hidden = this.hiddenOf(this.beyond(front, side));
        // "+1 more" would take the room of the node that it hides.
        front = hidden.length === FAN + 1 ? hidden : hidden.slice(0, FAN);
        for (const id of front) this.shown.add(id);
      }
    }
  }

  folds(): Fold[] {
    const { roots, sides } = this.subject;
    const centres: Fold = { id: "fold:centres", side: "downstream", level: 0, anchors: [], hidden: this.hiddenOf(roots) };
    const folds = sides.flatMap((side) =>
      [...this.fronts(side)].map(([from, front]): Fold => {
        const anchors = front.filter((id) => this.onward(id, side).some((next) => !this.shown.has(next)));
        return { id: `fold:${side}:${from + 1}`, side, level: from + 1, anchors, hidden: this.hiddenOf(this.beyond(anchors, side)) };
      }),
    );
    return [centres, ...folds].filter(({ hidden }) => hidden.length > 0);
  }

  private fronts(side: Side): Map<number, string[]> {
    const fronts = new Map<number, string[]>();
    for (const id of this.shown) {
      const level = this.levels[side].get(id);
      if (level !== undefined) append(fronts, level, id);
    }
    return fronts;
  }

  /** Each node's first neighbour, then each one's second, so that one wide fan does not crowd out the others. */
  private beyond(front: string[], side: Side): string[] {
    const turns = front.flatMap((id) => this.onward(id, side).map((next, turn) => ({ next, turn })));
    return [...new Set(turns.sort((a, b) => a.turn - b.turn).map(({ next }) => next))];
  }

  private onward(id: string, side: Side): string[] {
    const levels = this.levels[side];
    const level = levels.get(id) ?? Infinity;
    return neighbours(this.subject, id, side).filter((next) => levels.get(next) === level + 1);
  }

  private hiddenOf(ids: string[]): string[] {
    const { urgency, findings } = this.subject;
    return ids
      .filter((id) => !this.shown.has(id))
      .map((id) => ({ id, onward: urgency.get(id) ?? 0, own: gravity(findings.get(id)?.verdict) }))
      .sort((a, b) => a.onward - b.onward || a.own - b.own)
      .map(({ id }) => id);
  }
}

/** `opened` is replayed in order, so that unfolding never takes a node away. */
export function fold(subject: Subject, opened: string[]): Folded {
  const walk = new Walk(subject);
  walk.open(subject.roots.slice(0, PAGE), subject.sides);
  for (const id of opened) {
    const found = walk.folds().find((each) => each.id === id);
    if (found) walk.open(found.hidden.slice(0, PAGE), found.level ? [found.side] : subject.sides);
  }
  const shown = [...walk.shown];
  const folds = walk.folds();
  const links = shown.flatMap((id) => subject.links.upstream.get(id) ?? []).filter(({ from }) => walk.shown.has(from));
  return { shown, folds, links: [...links, ...folds.flatMap(linksOfFold)] };
}

function linksOfFold({ id, side, anchors }: Fold): Link[] {
  return anchors.map((anchor) => ({ kind: "folded", ...(side === "upstream" ? { from: id, to: anchor } : { from: anchor, to: id }) }));
}
