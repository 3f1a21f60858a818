import { SendHorizontal } from "lucide-react";
import type { ReactNode } from "react";
import { useEffort } from "../api/actions";
import { call, keyed, newKey } from "../api/call";
import type { Task } from "../api/types";
import { Form, TextBox } from "../parts/Form";
import { useKept } from "../parts/kept";

export function ReplyBox({ run: id, task, onSent }: { run: string; task: Task; onSent: () => void }): ReactNode {
  // A message keeps its key until it changes, so sending it again after a lost answer counts once.
  const [{ text, key }, setDraft] = useKept(`reply ${id}/${task.name}`, { text: "", key: "" });
  const reply = useEffort(() => call("POST /api/runs/{id}/reply", { id, body: { task: task.name, text } }, keyed(key)));
  function sent(): void {
    setDraft((latest) => (latest.key === key ? undefined : latest));
    onSent();
  }
  return (
    <Form className="steer" onSubmit={() => reply.start(undefined, sent)}>
      <TextBox
        brief
        required
        aria-label="Reply to the agent"
        placeholder={task.ended_at ? "Reply, and it goes on" : "Reply: it reads this next"}
        maxLength={65536}
        value={text}
        onChange={(typed) => setDraft({ text: typed, key: newKey() })}
      />
      <button aria-busy={reply.busy}>
        <SendHorizontal />
        Send
      </button>
    </Form>
  );
}
