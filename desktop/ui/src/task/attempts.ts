import { useEffect, useState } from "react";
import { follow } from "../api/follow";
import type { CrewEvent } from "../api/host";
import type { Run, Task, TaskCompleted, TaskStatus, Usage } from "../api/types";
import { Transcript, type Call, type Entry, type Message } from "../conversation/transcript";
import { Lines } from "../text/lines";

/** One try at a task. Its lines and transcript grow in place. */
export interface Attempt {
  number: number;
  device: string;
  status: TaskStatus;
  started_at: string;
  ended_at?: string;
  reason?: string;
  result?: TaskCompleted;
  usage?: Usage;
  /** The hosts that it was kept from. */
  refused: Set<string>;
  lines: Lines;
  transcript: Transcript;
}

/** All that has happened to a task. */
export interface Story {
  attempts: Attempt[];
  messages: Message[];
  /** How many tasks its agent has delegated, and the call that is about to add more. */
  delegated: number;
  delegating?: Call;
}

const endings = {
  "task.completed": "completed",
  "task.cancelled": "cancelled",
  "task.failed": "failed",
  "task.retrying": "failed",
} as const;

function apply(story: Story, e: CrewEvent): void {
  const { attempts, messages } = story;
  const last = attempts.at(-1);
  if (e.kind === "agent.steered" || e.kind === "task.revised") messages.push({ ...e.payload });
  if (e.kind === "permission.resolved")
    Object.assign(last?.transcript.calls.get(e.payload.request_id) ?? {}, { resolution: e.payload });
  if (e.kind === "task.started") {
    if (last && !last.ended_at)
      Object.assign(last, { status: "cancelled", ended_at: e.timestamp, reason: "replaced by a retry" });
    attempts.push({
      number: e.attempt ?? 0,
      device: e.payload.device_name,
      status: "running",
      started_at: e.timestamp,
      refused: new Set(),
      lines: new Lines(),
      transcript: new Transcript(messages),
    });
  }
  if (!last || last.ended_at) return;
  switch (e.kind) {
    case "task.output":
      return last.lines.append(e.payload.text ?? decode(e.payload.data ?? ""));
    case "agent.update":
      return last.transcript.apply(e.payload);
    case "permission.requested":
      return last.transcript.ask(e.payload.request_id, e.payload.key, e.payload.ask);
    case "task.delegated":
      story.delegating = last.transcript.calls.get(e.payload.key);
      return;
    case "task.grown":
      return void Object.assign(story.delegating ?? {}, {
        delegated: [story.delegated, (story.delegated += e.payload.tasks)],
      });
    case "task.requeued":
      return void Object.assign(last, { status: "cancelled", ended_at: e.timestamp, reason: "replaced by a revision" });
    case "agent.usage":
      last.usage = e.payload;
      return;
    case "egress.refused":
      return void last.refused.add(e.payload.host);
    case "task.completed":
    case "task.cancelled":
    case "task.failed":
    case "task.retrying":
      Object.assign(last, {
        status: endings[e.kind],
        ended_at: e.timestamp,
        reason: e.payload.reason,
        result: e.payload,
      });
  }
}

/** Returns an attempt's entries, after those of the attempts whose conversation it goes on with. */
export function conversationUpTo(
  attempt: Attempt,
  attempts: Attempt[],
  { conversation = attempt.number }: Task,
): Entry[] {
  const earlier = attempts.filter(({ number }) => number >= conversation && number < attempt.number);
  return [...earlier, attempt].flatMap(({ transcript, device }, i): Entry[] =>
    i === 0
      ? transcript.entries
      : [{ kind: "turn", subagent: "", text: `Revision ${i}, on ${device}` }, ...transcript.entries],
  );
}

/** Describes a task as one of its earlier attempts left it. */
export function asOf(task: Task, attempt: Attempt): Task {
  const { status, started_at, ended_at, usage, reason = "", device: device_name } = attempt;
  const { cause, exit_code = null, outputs = {}, kept, branches, commits } = attempt.result ?? {};
  return {
    ...task,
    status,
    started_at,
    ended_at,
    usage,
    reason,
    device_name,
    cause,
    exit_code,
    outputs,
    kept,
    branches,
    commits,
    stopping: false,
    resuming: false,
    lost_at: undefined,
    retry_at: undefined,
  };
}

const decode = (base64: string): string =>
  new TextDecoder().decode(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));

const newStory = (): Story => ({ attempts: [], messages: [], delegated: 0 });

/** Follows a task from its start. The result is a new object whenever anything in it has changed. */
export function useStory(run: Pick<Run, "id" | "archived">, task: string): Story {
  const { id, archived } = run;
  const [shown, show] = useState(newStory);
  useEffect(() => {
    if (archived) return;
    const story = newStory();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let due = 0;
    function flush(): void {
      due = 0;
      show({ ...story, attempts: [...story.attempts] });
    }
    // The page is drawn when a burst of events ends, and only now and then while a long log pours in.
    const stop = follow({ run: id, task }, (e) => {
      apply(story, e);
      clearTimeout(timer);
      due ||= performance.now() + 250;
      if (performance.now() > due) flush();
      else timer = setTimeout(flush, 16);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [id, archived, task]);
  return shown;
}
