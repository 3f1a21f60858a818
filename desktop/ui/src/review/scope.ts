// Which of a run's tasks a review of one of them is about.
import type { Run, Task } from "../api/types";

/** Agents of one matrix, which may be tries at one job. */
export interface Rivals {
  name: string;
  tasks: Task[];
  /** The one that another task's output names. */
  chosen?: Task;
}

export interface Scope {
  /** The tasks whose commits make up the work, in the run's order. */
  makers: Task[];
  agents: Task[];
  rivals: Rivals[];
  /** The scripts that have run on the work, or will. */
  checks: Task[];
}

/** Reports whether a task hands on any commit, or has made one that it could not. */
export const hasWork = (task: Task): boolean => task.heads !== undefined || task.commits !== undefined;

function reach(from: Task, next: (task: Task) => Task[]): Set<Task> {
  const found = new Set([from]);
  for (const task of found) for (const other of next(task)) found.add(other);
  return found;
}

export function scopeOf(run: Run, subject: Task, atGate: boolean): Scope {
  const byName = new Map(run.tasks.map((task) => [task.name, task]));
  const needsOf = (task: Task): Task[] => task.needs?.flatMap((name) => byName.get(name) ?? []) ?? [];
  const dependants = new Map<Task, Task[]>(run.tasks.map((task) => [task, []]));
  for (const task of run.tasks) for (const need of needsOf(task)) dependants.get(need)?.push(task);

  // An agent answers for its own work. Any other task stands for all that led to it.
  const alone = subject.agent && subject.commits && !atGate;
  const before = alone ? new Set([subject]) : reach(subject, needsOf);
  const after = atGate
    ? new Set<Task>()
    : reach(subject, (task) => (dependants.get(task) ?? []).filter((next) => !next.agent && !next.gate));
  if (atGate) before.delete(subject);
  const worked = run.tasks.filter((task) => before.has(task));

  const rivals = rivalsAmong(run.tasks).filter(({ tasks }) => tasks.some((task) => before.has(task)));
  const beaten = new Set(
    rivals.flatMap(({ tasks, chosen }) => tasks.filter((task) => chosen && task !== chosen && task !== subject)),
  );
  const standing = worked.filter((task) => !beaten.has(task));
  return {
    makers: standing.filter((task) => task.commits && (task === subject || handsOnItsOwn(task))),
    agents: standing.filter((task) => task.agent && task.attempt > 0),
    rivals,
    checks: run.tasks.filter((task) => task.script && !beaten.has(task) && (before.has(task) || after.has(task))),
  };
}

const handsOnItsOwn = ({ commits = {}, heads = {} }: Task): boolean =>
  Object.entries(commits).some(([repo, commit]) => heads[repo]?.includes(commit));

function rivalsAmong(tasks: Task[]): Rivals[] {
  const named = new Set(tasks.flatMap((task) => Object.values(task.outputs)));
  const agents = tasks.filter((task) => task.agent && !task.superseded);
  return [...Map.groupBy(agents, (task) => task.group ?? (task.matrix && task.parent) ?? "")]
    .filter(([name, members]) => name && members.length > 1)
    .map(([name, members]) => ({ name, tasks: members, chosen: members.find((task) => named.has(task.name)) }));
}

/** Returns the task whose review is the run's: a gate that waits, or else the last to hand on work. */
export function reviewedLast({ tasks }: Run): Task | undefined {
  const workers = tasks.filter(hasWork);
  const needed = new Set(workers.flatMap((task) => task.needs ?? []));
  const last = workers.findLast((task) => !task.superseded && !task.parent && !needed.has(task.name));
  return last && (tasks.find((task) => task.gate && task.status === "waiting" && !task.device_name) ?? last);
}
