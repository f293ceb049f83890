import { ReactFlow, ReactFlowProvider, useReactFlow, useViewport } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { type CSSProperties, type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { beside, framing, MIN_ZOOM, offScreen, replacing, revealing, type Size } from "./camera";
import { ActionsContext, NODE_TYPES } from "./Cards";
import { useDrawing, useViewKey } from "./drawing";
import type { Fold } from "./folding";
import "./graph.css";
import { type Box, SIZE } from "./layout";
import { Legend, Links } from "./Links";
import type { GraphProps } from "./types";

const NONE: string[] = [];
const SIZES = Object.fromEntries(Object.entries(SIZE).map(([name, px]) => [`--graph-${name}`, `${px}px`])) as CSSProperties;

interface Unfolding {
  viewKey: string;
  opened: string[];
  /** Where the last fold was, and the first node that came out of it. */
  before: Box | undefined;
  first: string;
}

export function Graph(props: GraphProps) {
  return (
    <ReactFlowProvider>
      <Canvas {...props} />
    </ReactFlowProvider>
  );
}

function OffScreen({ boxes, screen }: { boxes: Box[]; screen(): Size }) {
  const count = offScreen(boxes, useViewport(), screen());
  return count > 0 && <span className="graph-outside">{count} off screen</span>;
}

function Canvas(props: GraphProps) {
  const { inspected, view, onInspect, onCentre } = props;
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const hadFocus = useRef(false);
  const isUntouched = useRef(true);
  const [isReady, setReady] = useState(false);
  const [pointed, setPointed] = useState<string | null>(null);
  const [lastUnfolding, setUnfolding] = useState<Unfolding | null>(null);
  const viewKey = useViewKey(props);
  const unfolding = lastUnfolding?.viewKey === viewKey ? lastUnfolding : null;
  if (lastUnfolding && !unfolding) setUnfolding(null);
  const opened = unfolding?.opened ?? NONE;
  const drawing = useDrawing(props, viewKey, opened);
  const boxes = [...drawing.boxes.values()];
  const centre = drawing.boxes.get(drawing.subject.roots[0] ?? "");

  const screen = () => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });
  const boxOf = (target: EventTarget) => drawing.boxes.get((target as Element).closest("[data-box]")?.getAttribute("data-box") ?? "");
  const focus = (id: string) =>
    frame.current?.querySelector<HTMLElement>(`[data-box="${CSS.escape(id)}"] .graph-face`)?.focus({ preventScroll: true });
  const touch = () => void (isUntouched.current = false);
  const fit = (minZoom?: number) => centre && void flow.setViewport(framing(boxes, centre, screen(), minZoom));

  const aim = useEffectEvent(() => {
    const first = unfolding && drawing.boxes.get(unfolding.first);
    if (first && unfolding.before) void flow.setViewport(replacing(unfolding.before, first, flow.getViewport()));
    else fit();
    isUntouched.current = true;
  });
  const finish = useEffectEvent(() => {
    // The focused button may have gone with the old view.
    const heir = unfolding?.first ?? centre?.id;
    if (hadFocus.current && document.activeElement === document.body && heir) focus(heir);
    hadFocus.current = false;
    props.onDrawn();
  });
  useLayoutEffect(() => {
    if (isReady) aim();
  }, [isReady, viewKey, opened]);
  useEffect(() => {
    if (!isReady) return;
    const request = requestAnimationFrame(() => finish());
    return () => cancelAnimationFrame(request);
  }, [isReady, drawing]);

  // The window, not the frame: a pane that opens beside the graph must not move it.
  const refit = useEffectEvent(() => isUntouched.current && !unfolding && fit());
  useEffect(() => {
    const listener = () => void requestAnimationFrame(() => refit());
    addEventListener("resize", listener);
    return () => removeEventListener("resize", listener);
  }, []);

  function onUnfold({ id, hidden }: Fold) {
    hadFocus.current = true;
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    setUnfolding({ viewKey, opened: [...opened, id], before: drawing.boxes.get(id), first: hidden[0] ?? id });
  }

  function recentre(id: string) {
    hadFocus.current = true;
    onCentre(id);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    touch();
    const from = boxOf(event.target);
    if (event.key.startsWith("Arrow")) {
      const next = from ? beside(from, event.key, boxes) : centre;
      if (next) focus(next.id);
    } else if (event.key === "+" || event.key === "=") void flow.zoomIn();
    else if (event.key === "-") void flow.zoomOut();
    else if (event.key === "0") fit(MIN_ZOOM);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={frame}
      className="graph"
      role="group"
      aria-label="Lineage graph. Arrow keys move between nodes, Enter inspects one, and Control+Enter makes it the centre."
      data-mode={view.mode}
      data-shown={isReady}
      style={SIZES}
      onKeyDown={onKeyDown}
      onPointerDownCapture={touch}
      onWheelCapture={touch}
      onPointerOver={({ target }) => setPointed(boxOf(target)?.id ?? null)}
      onPointerLeave={() => setPointed(null)}
      onFocus={({ target }) => {
        const box = boxOf(target);
        if (box && target.matches(":focus-visible")) void flow.setViewport(revealing(box, flow.getViewport(), screen()));
      }}
    >
      <div className="graph-controls">
        <button type="button" aria-label="Zoom in" title="Zoom in (+)" onClick={() => void flow.zoomIn()}>+</button>
        <button type="button" aria-label="Zoom out" title="Zoom out (-)" onClick={() => void flow.zoomOut()}>−</button>
        <button type="button" title="Show the whole graph (0)" onClick={() => fit(MIN_ZOOM)}>Fit</button>
        {isReady && <OffScreen boxes={boxes} screen={screen} />}
      </div>
      <ActionsContext value={{ inspected, onInspect, onCentre: recentre, onUnfold }}>
        <ReactFlow
          nodes={drawing.cards}
          nodeTypes={NODE_TYPES}
          forceColorMode={props.theme}
          minZoom={MIN_ZOOM}
          maxZoom={2}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          selectionKeyCode={null}
          panActivationKeyCode={null}
          onInit={() => setReady(true)}
        >
          <Links routes={drawing.routes} lit={pointed !== null && drawing.boxes.has(pointed) ? pointed : inspected} />
        </ReactFlow>
      </ActionsContext>
      {view.mode === "columns" && <Legend />}
    </div>
  );
}
