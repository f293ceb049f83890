// Places boxes in lanes from left to right, and routes the links between them.
import { Graph, layout } from "@dagrejs/dagre";
import type { Folded } from "./folding";
import { append, type Link, type Subject } from "./subject";

export const SIZE = { width: 202, header: 62, row: 22, verdict: 24, reason: 34, fold: 32 };
const GAP = 48;
const SPACE = 14;
const TALL = 560;
/** Dagre's time grows with the links, so only this many, and two for each box, steer it. The rest are drawn direct. */
const STEERING_LINKS = 60;

export interface Box {
  id: string;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Route extends Link {
  key: string;
  path: string;
}

export interface Scene {
  /** In reading order, which is also that of the Tab key. */
  boxes: Map<string, Box>;
  routes: Route[];
}

interface Point {
  x: number;
  y: number;
}

function heightOf(id: string, subject: Subject, isImpact: boolean): number {
  const verdict = subject.findings.get(id)?.verdict;
  const labels = Number(verdict !== undefined) + Number(isImpact && subject.roots.includes(id));
  const rows = subject.columns.get(id)?.size ?? 0;
  return SIZE.header + rows * SIZE.row + labels * SIZE.verdict + (verdict === "unproven" ? SIZE.reason : 0);
}

const pairOf = ({ from, to }: Link) => `${from}\n${to}`;

function steering({ shown, links }: Folded): Link[] {
  const pairs = [...new Map(links.filter(({ from, to }) => from !== to).map((link) => [pairOf(link), link])).values()];
  // One link in and one out keep each box on its own side of its neighbours.
  const oneEach = (end: "from" | "to") => new Map(pairs.map((link) => [link[end], link])).values();
  const kept = new Set([...oneEach("from"), ...oneEach("to")]);
  for (const link of pairs) if (kept.size < STEERING_LINKS + 2 * shown.length) kept.add(link);
  return pairs.filter((link) => kept.has(link));
}

/** A box, or a link on its way through a lane. `x` and `y` are its middle. */
interface Slot extends Point {
  height: number;
}

/** Dagre keeps links straight at the price of wide gaps, which on a tall graph push neighbours off the screen. */
function packIfTall(slots: Slot[]): void {
  const ys = slots.map(({ y }) => y);
  if (Math.max(...ys) - Math.min(...ys) < TALL) return;
  const lanes = new Map<number, Slot[]>();
  for (const slot of slots) append(lanes, Math.round(slot.x), slot);
  for (const lane of lanes.values()) {
    const room = ({ height }: Slot) => (height ? height + SPACE : 4);
    let top = -lane.reduce((sum, slot) => sum + room(slot), 0) / 2;
    for (const slot of lane.sort((a, b) => a.y - b.y)) {
      slot.y = top + room(slot) / 2;
      top += room(slot);
    }
  }
}

/** The boxes in reading order, and for each pair of them the points where its links cross the lanes between. */
function arrange(heights: Map<string, number>, links: Link[]): { boxes: Box[]; crossings: Map<string, Slot[]> } {
  // Dagre keeps its nodes in plain objects, where users' names are not safe as keys.
  const keys = new Map([...heights.keys()].map((id, index) => [id, `n${index}`]));
  const key = (id: string) => keys.get(id) ?? "";
  const { width } = SIZE;
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: SPACE, edgesep: 8, ranksep: GAP });
  for (const [id, height] of heights) graph.setNode(key(id), { width, height });
  for (const { from, to } of links) graph.setEdge(key(from), key(to), {});
  layout(graph, { useDynamic: false });

  const slots = [...heights].map(([id, height]) => {
    const { x, y }: Point = graph.node(key(id));
    return { id, x, y, height };
  });
  const lanes = new Set(slots.map(({ x }) => Math.round(x)));
  const crossings = new Map<string, Slot[]>();
  for (const link of links) {
    const points: Point[] = graph.edge(key(link.from), key(link.to)).points;
    const inLanes = points.slice(1, -1).filter(({ x }) => lanes.has(Math.round(x)));
    crossings.set(pairOf(link), inLanes.map((point) => ({ ...point, height: 0 })));
  }
  packIfTall([...slots, ...[...crossings.values()].flat()]);
  const boxes = slots.map(({ id, x, y, height }) => ({ id, x: x - width / 2, y: y - height / 2, width, height }));
  return { boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y), crossings };
}

export function place(folded: Folded, subject: Subject, isImpact: boolean): Scene {
  if (!folded.shown.length) return { boxes: new Map(), routes: [] };
  const heights = new Map(folded.shown.map((id) => [id, heightOf(id, subject, isImpact)]));
  for (const { id } of folded.folds) heights.set(id, SIZE.fold);
  const arranged = arrange(heights, steering(folded));
  const boxes = new Map(arranged.boxes.map((box) => [box.id, box]));
  const routes = new Map<string, Route>();
  for (const link of folded.links) {
    const [from, to] = [boxes.get(link.from), boxes.get(link.to)];
    if (!from || !to) continue;
    const ends: Ends = [port(from, link.fromColumn, subject), port(to, link.toColumn, subject)];
    const key = JSON.stringify(link);
    routes.set(key, { ...link, key, path: pathOf(ends, arranged.crossings.get(pairOf(link)) ?? []) });
  }
  return { boxes, routes: [...routes.values()] };
}

type Ends = [Point, Point];

/** The left end of a column's row, or of the header. */
function port(box: Box, column: string | undefined, subject: Subject): Point {
  const row = column === undefined ? -1 : [...(subject.columns.get(box.id) ?? [])].indexOf(column);
  const offset = row < 0 ? Math.min(box.height, SIZE.header) / 2 : SIZE.header + (row + 0.5) * SIZE.row;
  return { x: box.x, y: box.y + offset };
}

function pathOf([from, to]: Ends, crossings: Point[]): string {
  const { width } = SIZE;
  if (Math.abs(from.x - to.x) < 1) {
    const [x, spread] = [from.x + width, from.y === to.y ? 8 : 0];
    return `M${x},${from.y + spread}C${x + 36},${from.y + 2 * spread} ${x + 36},${to.y - 2 * spread} ${x},${to.y - spread}`;
  }
  // The link that closes a cycle runs leftwards, a little below the one that it answers.
  const sign = from.x < to.x ? 1 : -1;
  let at = sign > 0 ? { x: from.x + width, y: from.y } : { x: from.x, y: from.y + 9 };
  const end = sign > 0 ? to : { x: to.x + width, y: to.y + 9 };
  let path = `M${at.x},${at.y}`;
  for (const { x, y } of crossings) {
    const exit = { x: x + (sign * width) / 2, y };
    path += `${curve(at, { x: x - (sign * width) / 2, y })}H${exit.x}`;
    at = exit;
  }
  return `${path}${curve(at, { x: end.x - sign * 8, y: end.y })}H${end.x}`;
}

function curve(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  return `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
}
