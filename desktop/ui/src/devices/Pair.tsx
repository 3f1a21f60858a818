import { useState, type ReactNode } from "react";
import { useAction, useDevices } from "../api/queries";
import type { IssuedInvitation } from "../api/types";
import { Field, Form } from "../parts/Form";
import { Copyable, LoopbackNote, QR } from "../parts/Share";
import { StatusIcon } from "../parts/Status";
import { When } from "../parts/Time";

export function Pair({ onDone }: { onDone: () => void }): ReactNode {
  const invite = useAction("POST /api/invitations");
  if (invite.data) return <Instructions invitation={invite.data} onDone={onDone} />;

  function submit(typed: string): void {
    const pairs = Array.from(typed.matchAll(/([^\s,=]+)=([^\s,]*)/g), ([, key, value]) => [key, value]);
    invite.mutate({ body: { labels: Object.fromEntries(pairs) as Record<string, string> } });
  }
  return (
    <Form onSubmit={(field) => submit(field("labels"))}>
      <Field
        label="Labels (optional)"
        hint="KEY=VALUE, with spaces between. Tasks choose devices by label, and the device cannot change these."
      >
        <input
          name="labels"
          placeholder="gpu=yes team=web"
          pattern="[\s,]*([^\s,=]+=[^\s,]*([\s,]+|$))*"
          autoCapitalize="off"
          autoComplete="off"
        />
      </Field>
      <div className="actions">
        <button className="primary" disabled={invite.isPending}>
          Create a code
        </button>
      </div>
    </Form>
  );
}

function Instructions({ invitation, onDone }: { invitation: IssuedInvitation; onDone: () => void }): ReactNode {
  const devices = useDevices().data?.items ?? [];
  const [before] = useState(devices.length);
  const paired = devices[before];
  const command = `ax crew pair ${invitation.code}`;
  return (
    <>
      <p className="muted">
        Run these on the device. The code works once, and expires <When time={invitation.expires_at} />.
      </p>
      <Copyable text={command} what="command that pairs" />
      <Copyable text="ax crew connect" what="command that connects" />
      <QR text={command} />
      <LoopbackNote url={invitation.url} />
      <div className="actions">
        <output className="verified">
          <StatusIcon state={paired?.status === "online" ? "completed" : "running"} />
          {paired
            ? `${paired.name} ${paired.status === "online" ? "is online" : "has paired. Now connect it."}`
            : "Waiting for the device"}
        </output>
        <button onClick={onDone}>Done</button>
      </div>
    </>
  );
}
