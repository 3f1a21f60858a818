export interface Node {
  /** The task's place in its run. */
  index: number;
  column: number;
  row: number;
  needs: Node[];
  dependants: Node[];
}

export interface Layout {
  nodes: Node[];
  /** Each column's nodes, from the top down. */
  columns: Node[][];
  rows: number;
}

/** Puts each task to the right of all that it needs, and as level with the first of them as there is room for. */
export function layOut(tasks: ReadonlyArray<{ name: string; needs?: string[] }>): Layout {
  const nodes = tasks.map((_, index): Node => ({ index, column: 0, row: 0, needs: [], dependants: [] }));
  const byName = new Map<string, Node | undefined>();
  tasks.forEach(({ name }, i) => byName.set(name, nodes[i]));
  for (const node of nodes) {
    tasks[node.index]?.needs?.forEach((name) => {
      const need = byName.get(name);
      if (!need) return;
      node.needs.push(need);
      need.dependants.push(node);
    });
  }

  const unplaced = nodes.map((node) => node.needs.length);
  const columns: Node[][] = [];
  let rows = 0;
  for (let column = nodes.filter((node) => node.needs.length === 0); column.length > 0;) {
    const next: Node[] = [];
    let free = 0;
    for (const node of column)
      node.row = node.needs.reduce((top, need) => Math.min(top, need.row), node.needs[0]?.row ?? 0);
    for (const node of column.sort((a, b) => a.row - b.row || a.index - b.index)) {
      node.column = columns.length;
      node.row = Math.max(node.row, free);
      free = node.row + 1;
      for (const dependant of node.dependants) {
        const left = (unplaced[dependant.index] ?? 0) - 1;
        unplaced[dependant.index] = left;
        if (left === 0) next.push(dependant);
      }
    }
    columns.push(column);
    rows = Math.max(rows, free);
    column = next;
  }
  return { nodes, columns, rows };
}
