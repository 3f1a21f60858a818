import { ReactFlow, ViewportPortal, type Viewport } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { Minus, Plus, Scan } from "lucide-react";
import { useCallback, useMemo, useRef, useState, type ReactNode } from "react";
import { useKeys, useViewport } from "../parts/hooks";
import { Tool } from "../parts/Tool";
import { setParams, usePlace } from "../router";
import type { TasksProps } from "../runs/Timeline";
import { fold, type Item } from "./fold";
import { frame, Geometry, nodeSize, zoomToFit, type Point, type Size } from "./geometry";
import { layOut, type Layout, type Node } from "./layout";
import { TaskNode } from "./TaskNode";

const zooms = { least: 0.25, legible: 0.6, reading: 0.85, most: 1.5 };
/** What is drawn is the view and a border around it. It moves in strides, so most panning redraws nothing. */
const stride = 100;
/** A node draws at most this many edges on each side. The nodes in view at their other ends draw the rest. */
const maxEdges = 24;

interface Props extends TasksProps {
  /** The task to bring into view, if all of them are not. */
  focus?: string;
}

/** Draws the part of a run's graph that is in view. Its nodes are placed here, which spares React Flow measuring each. */
export function Graph({ run, chosen, focus, linkTo }: Props): ReactNode {
  const element = useRef<HTMLElement>(null);
  const view = useViewport(element);
  const folds = usePlace().query.get("folds") ?? "";
  const items = useMemo(
    () =>
      fold(
        run.tasks.filter((task) => !task.superseded),
        new Set(folds.split(" ")),
      ),
    [run.tasks, folds],
  );
  const layout = useLayout(items, `${run.tasks.length} ${items.length} ${folds}`);
  const ways = useMemo(() => [new Geometry(layout, false), new Geometry(layout, true)] as const, [layout]);
  const [rightward, downward] = [zoomToFit(ways[0].size(), view), zoomToFit(ways[1].size(), view)];
  const geometry = ways[downward > rightward && downward >= zooms.legible ? 1 : 0];
  const nodeOf = (task?: string): Node | undefined =>
    task ? layout.nodes[items.findIndex(({ tasks }) => tasks.some(({ name }) => name === task))] : undefined;
  const chosenNode = nodeOf(chosen);
  const camera = useCamera(geometry, view, nodeOf(focus));
  const { viewport } = camera;

  const onToggle = useCallback(
    (family: string) => {
      const toggled = new Set(folds.split(" ").filter(Boolean));
      if (!toggled.delete(family)) toggled.add(family);
      setParams({ folds: [...toggled].join(" ") });
    },
    [folds],
  );
  const strides = (pixels: number): number => Math.floor(pixels / viewport.zoom / stride) * stride;
  const [x, y] = [strides(-viewport.x) - nodeSize.width, strides(-viewport.y) - nodeSize.height];
  const [width, height] = [
    strides(view.width) + nodeSize.width + 2 * stride,
    strides(view.height) + nodeSize.height + 2 * stride,
  ];
  const { nodes, edges } = useMemo(() => {
    const visible = geometry.within({ x, y, width, height });
    return {
      edges: edgesOf(visible, geometry, chosenNode),
      nodes: visible.map((node) => {
        const item = items[node.index];
        const { x: left, y: top } = geometry.at(node);
        return (
          item && <TaskNode key={item.name} chosen={node === chosenNode} {...{ item, left, top, linkTo, onToggle }} />
        );
      }),
    };
  }, [geometry, items, chosenNode, linkTo, onToggle, x, y, width, height]);
  useKeys({
    "+": () => camera.zoomBy(1.25),
    "=": () => camera.zoomBy(1.25),
    "-": () => camera.zoomBy(0.8),
    f: camera.fit,
  });

  return (
    <section ref={element} className="graph" aria-label="Graph of tasks">
      {view.width > 0 && view.height > 0 && (
        <ReactFlow
          viewport={viewport}
          onViewportChange={camera.move}
          minZoom={zooms.least}
          maxZoom={zooms.most}
          panOnScroll
          panOnScrollSpeed={1}
          zoomOnDoubleClick={false}
          elementsSelectable={false}
          disableKeyboardA11y
          panActivationKeyCode={null}
          deleteKeyCode={null}
        >
          <ViewportPortal>
            <svg
              className="edges"
              aria-hidden
              style={{ left: x, top: y, width, height }}
              viewBox={`${x} ${y} ${width} ${height}`}
            >
              <path d={edges.plain} />
              <path className="chosen" d={edges.chosen} />
            </svg>
            {nodes}
          </ViewportPortal>
        </ReactFlow>
      )}
      <div className="zoom">
        <Tool icon={Minus} label="Zoom out" repeats onClick={() => camera.zoomBy(0.8)} />
        <Tool icon={Plus} label="Zoom in" repeats onClick={() => camera.zoomBy(1.25)} />
        <Tool icon={Scan} label="Fit the graph" onClick={camera.fit} />
      </div>
    </section>
  );
}

/** Lays items out again only when their `shape` changes. A graph's does only as tasks are added, superseded or folded. */
function useLayout(items: Item[], shape: string): Layout {
  const [laid, setLaid] = useState(() => ({ shape, layout: layOut(items) }));
  if (laid.shape !== shape) setLaid({ shape, layout: layOut(items) });
  return laid.layout;
}

function edgesOf(nodes: Node[], geometry: Geometry, chosen?: Node): { plain: string; chosen: string } {
  const paths = { plain: new Set<string>(), chosen: new Set<string>() };
  const connect = (from: Node, to: Node): unknown =>
    paths[from === chosen || to === chosen ? "chosen" : "plain"].add(geometry.edge(from, to));
  for (const node of nodes) {
    for (const need of node.needs.slice(0, maxEdges)) connect(need, node);
    for (const dependant of node.dependants.slice(0, maxEdges)) connect(node, dependant);
  }
  return { plain: [...paths.plain].join(""), chosen: [...paths.chosen].join("") };
}

interface Camera {
  viewport: Viewport;
  move: (to: Viewport) => void;
  zoomBy: (factor: number) => void;
  fit: () => void;
}

/** Until a person moves it, the camera shows all of a graph that is legible so, and otherwise the chosen node. */
function useCamera(geometry: Geometry, view: Size, chosen?: Node): Camera {
  const [aim, setAim] = useState<{ geometry: Geometry; chosen?: Node; focus?: Node; moved?: Viewport }>({
    geometry,
    chosen,
    focus: chosen,
  });
  const middleOf = (node?: Node): Point => {
    const { x, y } = node ? geometry.at(node) : { x: 0, y: 0 };
    return { x: x + nodeSize.width / 2, y: y + nodeSize.height / 2 };
  };
  const size = geometry.size();
  const fitting = zoomToFit(size, view);
  const viewport =
    aim.moved ?? frame(size, view, fitting >= zooms.legible ? fitting : zooms.reading, middleOf(aim.focus));
  const { x, y, zoom } = viewport;

  if (aim.geometry !== geometry) {
    setAim({ geometry, chosen, focus: chosen });
  } else if (aim.chosen !== chosen) {
    const at = middleOf(chosen);
    const [left, top] = [at.x * zoom + x, at.y * zoom + y];
    const inView = left > 0 && left < view.width && top > 0 && top < view.height;
    setAim(inView ? { ...aim, chosen } : { geometry, chosen, focus: chosen });
  }

  const move = (moved: Viewport): void => setAim((now) => ({ ...now, moved }));
  const allowed = (wanted: number): number => Math.min(Math.max(wanted, zooms.least), zooms.most);
  const centre = { x: (view.width / 2 - x) / zoom, y: (view.height / 2 - y) / zoom };
  return {
    viewport,
    move,
    zoomBy: (factor) => move(frame(size, view, allowed(zoom * factor), centre)),
    fit: () => move(frame(size, view, allowed(fitting), centre)),
  };
}
