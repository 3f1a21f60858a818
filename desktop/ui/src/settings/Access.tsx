import type { ReactNode } from "react";
import { everything, useAction, useRoute, useStatus } from "../api/queries";
import type { Role } from "../api/types";
import { Confirm, Opener } from "../parts/Dialog";
import { Field, Form } from "../parts/Form";
import { useNow } from "../parts/hooks";
import { Loaded, Section } from "../parts/Page";
import { Copyable, LoopbackNote, QR } from "../parts/Share";
import { When } from "../parts/Time";
import { link } from "../router";

const roles = {
  viewer: "reads everything",
  approver: "also answers approvals",
  operator: "also starts and controls runs",
  admin: "also manages devices and access",
  ci: "reads, starts runs, and cancels its own",
} satisfies Partial<Record<Role, string>>;

type Granted = keyof typeof roles;

function Grant({ usual, lifetimes }: { usual: Granted; lifetimes: Record<string, string> }): ReactNode {
  return (
    <>
      <Field label="Role">
        <select name="role" defaultValue={usual}>
          {Object.entries(roles).map(([name, may]) => (
            <option key={name} value={name}>
              {name}: {may}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Expires in">
        <select name="ttl">
          {Object.entries(lifetimes).map(([ttl, name]) => (
            <option key={ttl} value={ttl}>
              {name}
            </option>
          ))}
        </select>
      </Field>
    </>
  );
}

export function Invitations(): ReactNode {
  const withdraw = useAction("DELETE /api/invitations/{id}", "GET /api/invitations");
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
      <Loaded query={useRoute("GET /api/invitations", everything)}>
        {({ items }) => (
          <ul className="list">
            {items.length === 0 && <li className="muted">None is open.</li>}
            {items.map(({ id, role, expires_at }) => (
              <li key={id}>
                <span className="grow">
                  <code>{id}</code>
                  <small className="prose">
                    Expires <When time={expires_at} />
                  </small>
                </span>
                <span className="tag">{role}</span>
                <button className="quiet" onClick={() => withdraw.mutate({ id })}>
                  Withdraw
                </button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function Invite(): ReactNode {
  const { mutate, data, isPending } = useAction("POST /api/invitations", "GET /api/invitations");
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
    <Form onSubmit={(field) => mutate({ body: { role: field("role") as Granted, ttl: field("ttl") } })}>
      <Grant usual="approver" lifetimes={{ "1h": "1 hour", "24h": "1 day", "168h": "7 days" }} />
      <div className="actions">
        <button className="primary" disabled={isPending}>
          Create invitation
        </button>
      </div>
    </Form>
  );
}

export function Tokens(): ReactNode {
  const { you } = useStatus();
  const now = useNow(60_000);
  const revoke = useAction("DELETE /api/tokens/{id}", "GET /api/tokens");
  return (
    <Section
      title="Tokens"
      about="Every person, browser and CI job has one."
      actions={
        <Opener label="New token" title="New token">
          {() => <NewToken />}
        </Opener>
      }
    >
      <Loaded query={useRoute("GET /api/tokens", everything)}>
        {({ items }) => (
          <ul className="list">
            {items
              .filter((t) => !t.revoked && !(t.expires_at && Date.parse(t.expires_at) < now))
              .map(({ id, name, role, parent, owner, expires_at }) => (
                <li key={id}>
                  <span className="grow">
                    <strong>{name}</strong>{" "}
                    <span className="muted">
                      {owner
                        ? "(the gateway’s own, for commands on its machine)"
                        : id === you.token_id
                          ? "(in use here)"
                          : parent && "(a browser)"}
                    </span>
                    <small className="facts">
                      <code className="roomy">{id}</code>
                      <span>
                        {expires_at ? (
                          <>
                            Expires <When time={expires_at} />
                          </>
                        ) : (
                          "Never expires"
                        )}
                      </span>
                    </small>
                  </span>
                  <span className="tag">{role}</span>
                  {!owner && (
                    <Confirm
                      verb="Revoke"
                      className="quiet"
                      question={`Revoke ${name}’s token?`}
                      onConfirm={() => revoke.mutate({ id })}
                    >
                      It stops working at once, and so does every browser that it signed in. Its schedules are paused.
                    </Confirm>
                  )}
                </li>
              ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function NewToken(): ReactNode {
  const { url, pin } = useStatus();
  const { mutate, data, isPending } = useAction("POST /api/tokens", "GET /api/tokens");
  if (data) {
    return (
      <>
        <p className="muted">Copy it now: it is shown this once.</p>
        <Copyable text={data.secret} what="token" />
        <p className="muted">
          Set <code>AXCREW_TOKEN</code> to it, with:
        </p>
        <Copyable text={`AXCREW_URL=${url}${pin ? `\nAXCREW_PIN=${pin}` : ""}`} what="settings" />
      </>
    );
  }
  return (
    <Form
      onSubmit={(field) => mutate({ body: { name: field("name"), role: field("role") as Granted, ttl: field("ttl") } })}
    >
      <Field label="Name">
        <input name="name" required maxLength={128} placeholder="github-actions" autoComplete="off" />
      </Field>
      <Grant usual="ci" lifetimes={{ "2160h": "90 days", "168h": "7 days", "720h": "30 days", "8760h": "1 year" }} />
      <div className="actions">
        <button className="primary" disabled={isPending}>
          Create token
        </button>
      </div>
    </Form>
  );
}
