import { useMutation } from "@tanstack/react-query";
import { SendHorizontal } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../api/call";
import type { Task } from "../api/types";
import { Form } from "../parts/Form";

/** A message keeps its key until it changes, so sending it again after a lost answer counts once. */
const draft = (text: string): { text: string; key: string } => ({ text, key: crypto.randomUUID() });

export function ReplyBox({ run: id, task, onSent }: { run: string; task: Task; onSent: () => void }): ReactNode {
  const [{ text, key }, setDraft] = useState(() => draft(""));
  const reply = useMutation({
    mutationFn: () =>
      call(
        "POST /api/runs/{id}/reply",
        { id, body: { task: task.name, text } },
        { headers: { "Idempotency-Key": key } },
      ),
    onSuccess() {
      setDraft((latest) => (latest.key === key ? draft("") : latest));
      onSent();
    },
  });
  return (
    <Form className="steer" onSubmit={() => reply.mutate()}>
      <input
        required
        aria-label="Reply to the agent"
        placeholder={
          task.ended_at ? "Reply: it goes on from where it stopped" : "Reply: it reads this before its next step"
        }
        maxLength={65536}
        value={text}
        onChange={(e) => setDraft(draft(e.target.value))}
      />
      <button disabled={reply.isPending}>
        <SendHorizontal />
        Send
      </button>
    </Form>
  );
}
