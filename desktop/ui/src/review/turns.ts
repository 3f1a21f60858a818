import { useQuery } from "@tanstack/react-query";
import { call } from "../api/call";
import type { CrewEvent } from "../api/host";
import { everything } from "../api/queries";
import type { Run, Task } from "../api/types";
import { fieldsOf, textOf, type Message } from "../conversation/transcript";

/** One attempt of an agent's conversation that has ended, and what it had been told since the one before. */
export interface Turn {
  attempt: number;
  told: Message[];
  answer: string;
  hasCommits: boolean;
}

export interface Turns {
  ended: Turn[];
  /** What it has been told since the last. */
  told: Message[];
}

const kind = ["task.completed", "task.failed", "task.cancelled", "task.revised", "agent.steered"];

function turnsIn(events: CrewEvent[], first: number): Turns {
  const turns: Turns = { ended: [], told: [] };
  for (const e of events) {
    if (e.kind === "task.revised" || e.kind === "agent.steered") turns.told.push(e.payload);
    else if (
      (e.kind === "task.completed" || e.kind === "task.failed" || e.kind === "task.cancelled") &&
      (e.attempt ?? 0) >= first
    ) {
      const { outputs, commits } = e.payload;
      turns.ended.push({
        attempt: e.attempt ?? 0,
        told: turns.told.splice(0),
        answer: outputs?.result ?? "",
        hasCommits: commits !== undefined,
      });
    }
  }
  return turns;
}

/** Reads the outline of an agent's conversation. It is undefined until then. */
export function useTurns(run: Run, task?: Task): Turns | undefined {
  const request = { run: run.id, task: task?.name, kind, ...everything };
  const { data, isError } = useQuery({
    queryKey: ["turns", request, task?.attempt, task?.ended_at],
    queryFn: ({ signal }) => call("GET /api/events", request, { signal }),
    select: ({ items }) => turnsIn(items as unknown as CrewEvent[], task?.conversation ?? 1),
    placeholderData: (earlier) => earlier,
    enabled: task !== undefined,
  });
  if (!task || !isError) return data;
  // Its events are gone, and the run's own account of it is all that is left.
  return {
    told: [],
    ended: [
      { attempt: task.attempt, told: [], answer: task.outputs.result ?? "", hasCommits: task.commits !== undefined },
    ],
  };
}

/** Returns the cursor of the start of an agent's conversation, unless that is its first. */
async function startOf(
  run: Run,
  { name: task, conversation = 1 }: Task,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (conversation === 1) return undefined;
  const starts = await call(
    "GET /api/events",
    { run: run.id, task, kind: ["task.started"], ...everything },
    { signal },
  );
  return starts.items.find(({ attempt }) => attempt === conversation)?.seq.toString();
}

/** Reads what an agent was asked when its conversation began, with its expressions filled in. */
export function usePrompt(run: Run, task: Task): string | undefined {
  const request = { run: run.id, task: task.name, kind: ["agent.update"], limit: 20 };
  const { data } = useQuery({
    queryKey: ["prompt", request, task.conversation, task.ended_at],
    queryFn: async ({ signal }) =>
      call("GET /api/events", { ...request, after: await startOf(run, task, signal) }, { signal }),
    placeholderData: (earlier) => earlier,
  });
  const updates = data?.items.map(({ payload }) => fieldsOf(payload));
  return textOf(updates?.find(({ _meta }) => fieldsOf(_meta).key === "prompt")) || run.params?.prompt;
}
