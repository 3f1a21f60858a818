import { useState, type ReactNode } from "react";
import { useAction } from "../api/actions";
import { useDevices } from "../api/queries";
import type { IssuedInvitation } from "../api/types";
import { Field, Form, Submit } from "../parts/Form";
import { useNow } from "../parts/hooks";
import { Copyable, LoopbackNote, QR } from "../parts/Share";
import { StatusIcon } from "../parts/Status";
import { When } from "../parts/Time";

export function Pair({ onDone }: { onDone: () => void }): ReactNode {
  const invite = useAction("POST /api/invitations");
  const [invitation, setInvitation] = useState<IssuedInvitation>();
  const ask = (labels?: Record<string, string>): void => invite.start({ body: { labels } }, setInvitation);
  if (invitation) {
    const renew = (
      <button className="primary" aria-busy={invite.busy} onClick={() => ask(invitation.labels)}>
        Create a new code
      </button>
    );
    return <Instructions invitation={invitation} renew={renew} onDone={onDone} />;
  }

  function submit(typed: string): void {
    const pairs = Array.from(typed.matchAll(/([^\s,=]+)=([^\s,]*)/g), ([, key, value]) => [key, value]);
    ask(Object.fromEntries(pairs) as Record<string, string>);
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
      <Submit label="Create a code" busy={invite.busy} />
    </Form>
  );
}

function Instructions({
  invitation,
  renew,
  onDone,
}: {
  invitation: IssuedInvitation;
  renew: ReactNode;
  onDone: () => void;
}): ReactNode {
  const paired = useDevices().data?.items.find(({ invitation_id }) => invitation_id === invitation.id);
  if (useNow(1000) > Date.parse(invitation.expires_at) && !paired) {
    return (
      <>
        <p className="muted">The code has expired, and no device used it.</p>
        <div className="actions">{renew}</div>
      </>
    );
  }
  const command = `ax crew pair ${invitation.code}`;
  return (
    <>
      <p className="muted">
        Run these on the device. The code works once, and expires <When time={invitation.expires_at} ahead />.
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
