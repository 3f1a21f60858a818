import type { Ask, PermissionResolved, TaskRevised } from "../api/types";

export interface Words {
  /** A "turn" is where a later attempt takes the conversation up. */
  kind: "user" | "agent" | "thought" | "notice" | "turn";
  text: string;
  /** The call that started the subagent that this is from, or "". */
  subagent: string;
  /** Who told the agent this, unless it is the task's prompt. */
  from?: string;
}

export interface Call {
  kind: "call";
  /** ACP's kind of tool, such as "execute". */
  sort: string;
  title: string;
  /** Is empty for an approval that is about no call. */
  status: string;
  input?: unknown;
  output: string;
  /** The diffs among its content, which a later update may leave out. */
  diffs?: unknown[];
  subagent: string;
  /** What a person was asked about it, and how that ended. */
  ask?: Ask;
  resolution?: PermissionResolved;
  /** Which of its task's delegated tasks it added. */
  delegated?: [from: number, to: number];
}

export interface BrowserView {
  tabs: string[];
  current: number;
  /** A JPEG in base64, or "". */
  picture: string;
}

export type Entry = Words | Call;

/** Something that an agent has been told. */
export type Message = TaskRevised & { read?: boolean };

export const senderOf = ({ by, sender }: Message): string =>
  by && sender ? `${by.name}, at ${sender}` : (by?.name ?? sender ?? "");

const chunks = new Map<unknown, Words["kind"]>([
  ["agent_message_chunk", "agent"],
  ["agent_thought_chunk", "thought"],
]);

/** Returns the text in a string, a content block, or a list of them. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).join("");
  if (typeof content !== "object" || content === null) return "";
  return textOf("text" in content ? content.text : "content" in content && content.content);
}

export type Fields = Record<string, unknown>;

export const fieldsOf = (value: unknown): Fields =>
  typeof value === "object" && value !== null ? (value as Fields) : {};

const hasEnded = ({ status }: Call): boolean => status === "completed" || status === "failed";

/** An agent's conversation in one attempt, put together from its updates. */
export class Transcript {
  readonly entries: Entry[] = [];
  /** How full the model's context is. */
  context?: { used: number; size: number };
  browser?: BrowserView;
  /** By their IDs, and by those of the approvals that are about them. */
  readonly calls = new Map<string, Call>();
  /** The latest entry of each agent, since subagents speak at the same time. */
  private readonly latest = new Map<string, Entry>();

  /** `messages` has all that the task has been told, in order. */
  constructor(private readonly messages: Message[]) {}

  private add(entry: Entry): void {
    this.entries.push(entry);
    this.latest.set(entry.subagent, entry);
  }

  /** Takes an ACP session update. It may come from any agent, so no field is trusted to be there. */
  apply(payload: unknown): void {
    const update = fieldsOf(payload);
    const subagent = textOf(fieldsOf(update._meta).subagent);
    const kind = chunks.get(update.sessionUpdate);
    const latest = this.latest.get(subagent);
    if (kind && latest?.kind === kind) latest.text += textOf(update.content);
    else if (kind) this.add({ kind, subagent, text: textOf(update.content) });
    else if (update.sessionUpdate === "user_message_chunk") this.hear(update, subagent);
    else if (update.sessionUpdate === "notice") this.add({ kind: "notice", subagent, text: textOf(update.title) });
    else if (update.toolCallId) this.applyToCall(update, subagent);
    else if (update.sessionUpdate === "_ax/browser" && Array.isArray(update.tabs)) {
      this.browser = {
        tabs: update.tabs.map(textOf),
        current: Number(update.current),
        picture: textOf(update.picture),
      };
    } else if (typeof update.used === "number" && typeof update.size === "number" && !subagent) {
      this.context = { used: update.used, size: update.size };
    }
  }

  /** A message's key is "prompt", "steer" and its number, or that of something that the device itself says. */
  private hear({ content, _meta }: Fields, subagent: string): void {
    const [origin, number] = textOf(fieldsOf(_meta).key).split(" ");
    const message = origin === "steer" ? this.messages[Number(number)] : undefined;
    if (message) message.read = true;
    const from = message ? senderOf(message) : origin === "repair" || origin === "attempt" ? "AXCrew" : undefined;
    this.add({ kind: "user", subagent, text: textOf(content), from });
  }

  private begin(id: string, subagent: string): Call {
    const call: Call = { kind: "call", sort: "", title: "", status: "pending", output: "", subagent };
    this.calls.set(id, call);
    this.add(call);
    return call;
  }

  private applyToCall(update: Fields, subagent: string): void {
    const id = textOf(update.toolCallId);
    const known = this.calls.get(id);
    const reused = known && hasEnded(known) && update.sessionUpdate === "tool_call"; // as an outside agent may
    const call = known && !reused ? known : this.begin(id, subagent);
    call.sort = textOf(update.kind) || call.sort;
    call.title = textOf(update.title) || call.title;
    call.status = textOf(update.status) || call.status;
    call.output = textOf(update.content) || call.output;
    const diffs = [update.content].flat().filter((part) => fieldsOf(part).type === "diff");
    if (diffs.length > 0) call.diffs = diffs;
    call.input = update.rawInput ?? call.input;
  }

  /** Ties an approval to its call. An outside agent's has a key of its own, and one for a host has no call. */
  ask(id: string, key: string, ask: Ask): void {
    const same = (entry: Entry): entry is Call =>
      entry.kind === "call" &&
      !entry.ask &&
      !hasEnded(entry) &&
      (entry.title === ask.title || JSON.stringify(entry.input) === JSON.stringify(ask.arguments ?? null));
    const call =
      this.calls.get(key) ??
      this.entries.findLast(same) ??
      Object.assign(this.begin(id, ""), { title: ask.title, status: "" });
    this.calls.set(id, Object.assign(call, { ask }));
  }
}
