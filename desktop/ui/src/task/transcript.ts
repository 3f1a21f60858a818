/** The fields of an ACP session update that are shown. It may come from any agent, so none is trusted to be there. */
interface Update {
  sessionUpdate?: unknown;
  content?: unknown;
  toolCallId?: unknown;
  name?: unknown;
  title?: unknown;
  status?: unknown;
  rawInput?: unknown;
  used?: unknown;
  size?: unknown;
  tabs?: unknown;
  current?: unknown;
  picture?: unknown;
  _meta?: { subagent?: unknown } | null;
}

export interface Words {
  kind: "user" | "agent" | "thought" | "notice";
  text: string;
  /** The call that started the subagent that this is from, or "". */
  subagent: string;
}

export interface Call {
  kind: "call";
  name: string;
  title: string;
  status: string;
  input: unknown;
  output: string;
  subagent: string;
}

export interface BrowserView {
  tabs: string[];
  current: number;
  /** A JPEG in base64, or "". */
  picture: string;
}

export type Entry = Words | Call;

const chunks = new Map<unknown, Words["kind"]>([
  ["user_message_chunk", "user"],
  ["agent_message_chunk", "agent"],
  ["agent_thought_chunk", "thought"],
]);

/** Returns the text in a string, a content block, or a list of them. */
function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  if (Array.isArray(content)) return content.map(textOf).join("");
  if (typeof content !== "object" || content === null) return "";
  return textOf("text" in content ? content.text : "content" in content && content.content);
}

/** An agent's conversation, put together from its updates. */
export class Transcript {
  readonly entries: Entry[] = [];
  /** How full the model's context is. */
  context?: { used: number; size: number };
  browser?: BrowserView;
  private readonly calls = new Map<string, Call>();
  /** The latest entry of each agent, since subagents speak at the same time. */
  private readonly latest = new Map<string, Entry>();

  add(entry: Entry): void {
    this.entries.push(entry);
    this.latest.set(entry.subagent, entry);
  }

  apply(payload: unknown): void {
    const update = (payload ?? {}) as Update;
    const subagent = textOf(update._meta?.subagent);
    const kind = chunks.get(update.sessionUpdate);
    const latest = this.latest.get(subagent);
    if (kind && kind !== "user" && latest?.kind === kind) latest.text += textOf(update.content);
    else if (kind) this.add({ kind, subagent, text: textOf(update.content) });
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

  private applyToCall(update: Update, subagent: string): void {
    const id = textOf(update.toolCallId);
    let call = this.calls.get(id);
    if (!call) {
      call = { kind: "call", name: "", title: "", status: "pending", input: undefined, output: "", subagent };
      this.calls.set(id, call);
      this.add(call);
    }
    call.name = textOf(update.name) || call.name;
    call.title = textOf(update.title) || call.title;
    call.status = textOf(update.status) || call.status;
    call.output = textOf(update.content) || call.output;
    call.input = update.rawInput ?? call.input;
  }
}
