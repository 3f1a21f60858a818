import type { Layout, Node } from "./layout";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export const nodeSize: Size = { width: 196, height: 50 };

/** Says where a layout's nodes and edges are, with the work going either to the right or `down`. */
export class Geometry {
  /** "Along" is the way that the work goes. */
  private readonly node: { along: number; across: number };
  private readonly gap: { along: number; across: number };

  constructor(
    readonly layout: Layout,
    private readonly down: boolean,
  ) {
    const { width, height } = nodeSize;
    this.node = down ? { along: height, across: width } : { along: width, across: height };
    this.gap = down ? { along: 44, across: 18 } : { along: 56, across: 14 };
  }

  private point(along: number, across: number): Point {
    return this.down ? { x: across, y: along } : { x: along, y: across };
  }

  private along = (column: number): number => column * (this.node.along + this.gap.along);
  private across = (row: number): number => row * (this.node.across + this.gap.across);

  /** Returns a node's top left corner. */
  at({ column, row }: Node): Point {
    return this.point(this.along(column), this.across(row));
  }

  size(): Size {
    const { x, y } = this.point(
      this.along(this.layout.columns.length) - this.gap.along,
      this.across(this.layout.rows) - this.gap.across,
    );
    return { width: x, height: y };
  }

  /** Returns the nodes whose corners are in an area. */
  within(area: Point & Size): Node[] {
    const [from, length] = this.down ? [area.y, area.height] : [area.x, area.width];
    const columns = this.layout.columns.slice(
      Math.max(from / this.along(1), 0),
      Math.max((from + length) / this.along(1) + 1, 0),
    );
    const [first, span] = this.down ? [area.x, area.width] : [area.y, area.height];
    return columns.flatMap((column) =>
      column.filter(({ row }) => this.across(row) >= first && this.across(row) < first + span),
    );
  }

  /** Returns an edge's path. One that skips columns runs between the rows, so that it passes behind no node. */
  edge(from: Node, to: Node): string {
    const [start, end] = [from, to].map(({ row }) => this.across(row) + this.node.across / 2) as [number, number];
    const move = `M${this.pair(this.along(from.column) + this.node.along, start)}`;
    if (to.column === from.column + 1) return move + this.step(end - start);
    const lane = start + this.across(to.row < from.row ? -1 : 1) / 2;
    const straight = this.along(to.column - from.column - 1) - this.gap.along;
    return `${move}${this.step(lane - start)}l${this.pair(straight, 0)}${this.step(end - lane)}`;
  }

  private pair(along: number, across: number): string {
    const { x, y } = this.point(along, across);
    return `${x} ${y} `;
  }

  /** Crosses the gap between two columns, going aside by `drop`. Curves keep near edges apart, and far ones share a trunk. */
  private step(drop: number): string {
    const half = this.gap.along / 2;
    if (Math.abs(drop) <= 200) return `c${this.pair(half, 0)}${this.pair(half, drop)}${this.pair(2 * half, drop)}`;
    const bend = Math.sign(drop) * half;
    return `q${this.pair(half, 0)}${this.pair(half, bend)}l${this.pair(0, drop - 2 * bend)}q${this.pair(0, bend)}${this.pair(half, bend)}`;
  }
}

const margin = 28;

/** Returns the zoom at which all of a graph is in view, and at most 1. */
export const zoomToFit = (graph: Size, view: Size): number =>
  Math.min((view.width - 2 * margin) / graph.width, (view.height - 2 * margin) / graph.height, 1);

/** Returns where a graph's corner is when `focus` is as near the view's middle as the graph's edges allow. */
export function frame(graph: Size, view: Size, zoom: number, focus: Point): Point & { zoom: number } {
  function offset(length: number, room: number, at: number): number {
    if (length * zoom <= room - 2 * margin + 1) return (room - length * zoom) / 2;
    return Math.max(Math.min(room / 2 - at * zoom, margin), room - margin - length * zoom);
  }
  return {
    x: Math.round(offset(graph.width, view.width, focus.x)),
    y: Math.round(offset(graph.height, view.height, focus.y)),
    zoom,
  };
}
