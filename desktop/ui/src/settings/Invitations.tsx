import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { everything, useRoute } from "../api/queries";
import type { Invitation } from "../api/types";
import { Opener } from "../parts/Dialog";
import { Form, Submit } from "../parts/Form";
import { Loaded, Section } from "../parts/Page";
import { Copyable, LoopbackNote, QR } from "../parts/Share";
import { When } from "../parts/Time";
import { link } from "../router";
import { Grant, polled, type Granted } from "./Grant";

export function Invitations(): ReactNode {
  return (
    <Section
      title="Invitations"
      about="A code admits one person or device."
      actions={
        <Opener label="Invite a person" title="Invite a person">
          {() => <Invite />}
        </Opener>
      }
    >
      <Loaded query={useRoute("GET /api/invitations", everything, polled)}>
        {({ items }) => (
          <ul className="list" aria-label="Invitations">
            {items.length === 0 && <li className="muted">None is open.</li>}
            {items.map((invitation) => (
              <Row key={invitation.id} invitation={invitation} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function Row({ invitation: { id, role, inviter, expires_at } }: { invitation: Invitation }): ReactNode {
  const withdraw = useAction("DELETE /api/invitations/{id}", "GET /api/invitations");
  return (
    <li>
      <span className="grow">
        <strong>For a {role === "device" || role === "node" ? role : "person"}</strong>
        <small className="facts">
          {inviter && <span>From {inviter}</span>}
          <span>
            Expires <When time={expires_at} ahead />
          </span>
          <code className="roomy">{id}</code>
        </small>
      </span>
      <span className="tag">{role}</span>
      <button className="quiet" aria-busy={withdraw.busy} onClick={() => withdraw.start({ id })}>
        Withdraw
      </button>
    </li>
  );
}

function Invite(): ReactNode {
  const { start, result: data, busy } = useAction("POST /api/invitations", "GET /api/invitations");
  if (data) {
    const url = `${data.url}/${link("join", data.code)}`;
    return (
      <>
        <p className="muted">
          Send one of these. The link is for a browser, and the code for the desktop app or <code>axcrew login</code>.
        </p>
        <Copyable text={url} what="link" />
        <Copyable text={data.code} what="code" />
        <QR text={url} />
        <LoopbackNote url={data.url} />
      </>
    );
  }
  return (
    <Form onSubmit={(field) => start({ body: { role: field("role") as Granted, ttl: field("ttl") } })}>
      <Grant usual="approver" lifetimes={{ "1h": "1 hour", "24h": "1 day", "168h": "7 days" }} />
      <Submit label="Create invitation" busy={busy} />
    </Form>
  );
}
