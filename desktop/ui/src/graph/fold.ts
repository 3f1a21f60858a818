import type { Task } from "../api/types";

/** A node of the graph: a task, or a family of them that is folded into one. */
export interface Item {
  name: string;
  needs: string[];
  /** Has all the tasks that it stands for. The first is the one that added the others, if one did. */
  tasks: Task[];
  /** The innermost family that it can be folded into or, if it is `folded`, its own. */
  family?: string;
  folded: boolean;
}

/** A family of more tasks starts out folded. */
const mostUnfolded = 4;

/**
 * Folds families: a matrix's tasks, or those that one task has added, with that task.
 * `toggled` names the families that are not as they start out.
 */
export function fold(tasks: Task[], toggled: ReadonlySet<string>): Item[] {
  if (!tasks.some(({ parent, group }) => parent ?? group)) {
    return tasks.map((task) => ({ name: task.name, needs: task.needs ?? [], tasks: [task], folded: false }));
  }
  const byName = new Map(tasks.map((task) => [task.name, task]));
  /** Outermost first. */
  function familiesOf(task?: Task): string[] {
    const around = task?.parent ? [...familiesOf(byName.get(task.parent)), task.parent] : [];
    return task?.group ? [...around, task.group] : around;
  }
  const sizes = new Map<string, number>();
  for (const task of tasks) for (const family of familiesOf(task)) sizes.set(family, (sizes.get(family) ?? 0) + 1);
  const isFolded = (family: string): boolean => (sizes.get(family) ?? 0) > mostUnfolded !== toggled.has(family);

  const items = new Map<string, Item>();
  const homes = new Map<string, string>();
  for (const task of tasks) {
    const families = sizes.has(task.name) ? [...familiesOf(task), task.name] : familiesOf(task);
    const home = families.find(isFolded);
    const name = home ?? task.name;
    const item = items.get(name) ?? {
      name,
      needs: [],
      tasks: [],
      family: home ?? families.at(-1),
      folded: home !== undefined,
    };
    item.tasks.push(task);
    items.set(name, item);
    homes.set(task.name, name);
  }
  for (const item of items.values()) {
    const needs = new Set(item.tasks.flatMap((task) => task.needs ?? []).map((need) => homes.get(need) ?? need));
    needs.delete(item.name);
    item.needs = [...needs];
  }
  return [...items.values()];
}
