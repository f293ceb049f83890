// Where to look. All of these are plain geometry.
import type { Viewport } from "@xyflow/react";
import type { Box } from "./layout";

const READABLE_ZOOM = 0.75;
/** Names can just be made out, which is worth it only if the whole graph then shows. */
const WHOLE_ZOOM = 0.5;
export const MIN_ZOOM = 0.05;
const MARGIN = { x: 20, y: 48 };

export interface Size {
  width: number;
  height: number;
}

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

function bounds(boxes: Box[]): Omit<Box, "id"> {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
  return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
}

/** Everything, if it fits; otherwise as much as fits at `minZoom` around `centre`. */
export function framing(boxes: Box[], centre: Box, screen: Size, minZoom = READABLE_ZOOM): Viewport {
  const all = bounds(boxes);
  const fit = Math.min((screen.width - 2 * MARGIN.x) / all.width, (screen.height - 2 * MARGIN.y) / all.height);
  const zoom = clamp(fit, fit >= WHOLE_ZOOM ? WHOLE_ZOOM : minZoom, 1);
  const offset = (axis: "x" | "y", size: keyof Size) => {
    const first = MARGIN[axis] - all[axis] * zoom;
    const last = screen[size] - MARGIN[axis] - (all[axis] + all[size]) * zoom;
    if (first <= last) return (first + last) / 2;
    return clamp(screen[size] / 2 - (centre[axis] + centre[size] / 2) * zoom, last, first);
  };
  return { x: offset("x", "width"), y: offset("y", "height"), zoom };
}

/** How many boxes have their middle out of view. */
export function offScreen(boxes: Box[], { x, y, zoom }: Viewport, screen: Size): number {
  const isWithin = (at: number, size: number) => at >= 0 && at <= size;
  const isShown = (box: Box) =>
    isWithin(x + (box.x + box.width / 2) * zoom, screen.width) && isWithin(y + (box.y + box.height / 2) * zoom, screen.height);
  return boxes.filter((box) => !isShown(box)).length;
}

/** The least move that brings `box` into view. */
export function revealing(box: Box, { x, y, zoom }: Viewport, screen: Size): Viewport {
  return {
    x: Math.max(Math.min(x, screen.width - MARGIN.x - (box.x + box.width) * zoom), MARGIN.x - box.x * zoom),
    y: Math.max(Math.min(y, screen.height - MARGIN.y - (box.y + box.height) * zoom), MARGIN.y - box.y * zoom),
    zoom,
  };
}

/** Puts `now` on the spot of the screen where `before` was. */
export function replacing(before: Box, now: Box, { x, y, zoom }: Viewport): Viewport {
  return { x: x + (before.x - now.x) * zoom, y: y + (before.y - now.y) * zoom, zoom };
}

/** The box that an arrow key leads to: up and down stay in the lane, left and right take the next lane's nearest. */
export function beside(from: Box, key: string, boxes: Box[]): Box | undefined {
  const across = (box: Box) => Math.round(box.x - from.x);
  const down = (box: Box) => box.y + box.height / 2 - from.y - from.height / 2;
  const isAhead: Record<string, (box: Box) => boolean> = {
    ArrowLeft: (box) => across(box) < 0,
    ArrowRight: (box) => across(box) > 0,
    ArrowUp: (box) => across(box) === 0 && box.y < from.y,
    ArrowDown: (box) => across(box) === 0 && box.y > from.y,
  };
  return boxes
    .filter((box) => isAhead[key]?.(box))
    .sort((a, b) => Math.abs(across(a)) - Math.abs(across(b)) || Math.abs(down(a)) - Math.abs(down(b)))[0];
}
