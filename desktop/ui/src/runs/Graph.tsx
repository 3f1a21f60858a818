import { Bot } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import type { Run, Task } from "../api/types";
import { useViewport } from "../parts/hooks";
import { stateOf, StatusIcon, toneOf } from "../parts/Status";
import { Elapsed } from "../parts/Time";
import { taskLink } from "../router";
import { layOut, type Layout, type Node } from "./layout";

const size = { width: 180, height: 48 };
const gap = { x: 60, y: 14 };
const pitch = { x: size.width + gap.x, y: size.height + gap.y };
const margin = 24;
const stride = 200;
/** A node draws at most this many edges on each side. The nodes in view at their other ends draw the rest. */
const maxEdges = 24;

const left = (node: Node): number => margin + node.column * pitch.x;
const top = (node: Node): number => margin + node.row * pitch.y;

/** Draws the part of a run's graph that is in view. */
export function Graph({ run, chosen }: { run: Run; chosen?: string }): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const view = useViewport(scroller);
  const tasks = run.tasks.filter((task) => !task.superseded);
  const { nodes, columns, rows } = useLayout(tasks, `${run.tasks.length} ${tasks.length}`);
  const [opening] = useState(() => nodes[tasks.findIndex((task) => task.name === chosen)]);
  useEffect(() => {
    const element = scroller.current;
    if (!opening || !element) return;
    element.scrollTo(left(opening) + pitch.x - element.clientWidth, top(opening) + pitch.y - element.clientHeight);
  }, [opening]);

  // What is drawn is the view and a border around it. It moves in strides, so most scrolling redraws nothing.
  const behind = (at: number): number => Math.max(Math.floor(at / stride) - 1, 0) * stride;
  const canvas = {
    left: behind(view.left),
    top: behind(view.top),
    width: view.width + 3 * stride,
    height: view.height + 3 * stride,
  };
  const visible = columns
    .slice(Math.max(canvas.left / pitch.x - 1, 0), (canvas.left + canvas.width) / pitch.x + 1)
    .flatMap((column) => column.filter((node) => top(node) >= canvas.top && top(node) < canvas.top + canvas.height));
  const edges = { plain: new Set<string>(), chosen: new Set<string>() };
  const connect = (from: Node, to: Node): unknown =>
    edges[[from, to].some((end) => tasks[end.index]?.name === chosen) ? "chosen" : "plain"].add(edge(from, to));
  for (const node of visible) {
    for (const need of node.needs.slice(0, maxEdges)) connect(need, node);
    for (const dependant of node.dependants.slice(0, maxEdges)) connect(node, dependant);
  }

  return (
    <section ref={scroller} className="graph" aria-label="Graph of tasks">
      <div
        style={{ width: columns.length * pitch.x - gap.x + 2 * margin, height: rows * pitch.y - gap.y + 2 * margin }}
      >
        <svg aria-hidden style={canvas} viewBox={`${canvas.left} ${canvas.top} ${canvas.width} ${canvas.height}`}>
          <path d={[...edges.plain].join("")} />
          <path className="chosen" d={[...edges.chosen].join("")} />
        </svg>
        {visible.map((node) => {
          const task = tasks[node.index];
          return (
            task && (
              <a
                key={task.name}
                className="node"
                data-tone={toneOf(stateOf(task))}
                href={taskLink(run.id, task.name)}
                aria-current={task.name === chosen}
                title={task.reason || valuesOf(task) || task.name}
                style={{ ...size, left: left(node), top: top(node) }}
              >
                <Label task={task} />
              </a>
            )
          );
        })}
      </div>
    </section>
  );
}

/** Lays tasks out again only when their `shape` changes. A graph does that only as tasks are added or superseded. */
function useLayout(tasks: Task[], shape: string): Layout {
  const [laid, setLaid] = useState(() => ({ shape, layout: layOut(tasks) }));
  if (laid.shape !== shape) setLaid({ shape, layout: layOut(tasks) });
  return laid.layout;
}

/** A task that is made from a list is named by a number, so its values say what it is. */
const valuesOf = (task: Task): string => Object.values(task.matrix ?? {}).join(", ");

function Label({ task }: { task: Task }): ReactNode {
  return (
    <>
      <StatusIcon state={stateOf(task)} />
      <strong className="clip">{task.name}</strong>
      {task.agent && <Bot className="muted" />}
      <small className="clip">{valuesOf(task) || (task.device_name ?? task.status)}</small>
      <small>
        <Elapsed of={task} />
      </small>
    </>
  );
}

/** Returns an edge's path. One that skips columns runs between the rows, so that it passes behind no node. */
function edge(from: Node, to: Node): string {
  const start = { x: left(from) + size.width, y: top(from) + size.height / 2 };
  const end = { x: left(to), y: top(to) + size.height / 2 };
  if (to.column === from.column + 1) return `M${start.x} ${start.y}${step(end.y - start.y)}`;
  const lane = start.y + (to.row < from.row ? -pitch.y : pitch.y) / 2;
  return `M${start.x} ${start.y}${step(lane - start.y)}H${end.x - gap.x}${step(end.y - lane)}`;
}

/** Crosses the gap between two columns, going down by `drop`. Curves keep near edges apart, and far ones share a trunk. */
function step(drop: number): string {
  const half = gap.x / 2;
  if (Math.abs(drop) <= 4 * pitch.y) return `c${half} 0 ${half} ${drop} ${gap.x} ${drop}`;
  const bend = Math.sign(drop) * half;
  return `q${half} 0 ${half} ${bend}v${drop - 2 * bend}q0 ${bend} ${half} ${bend}`;
}
