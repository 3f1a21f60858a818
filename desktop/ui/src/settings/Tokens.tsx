import { AppWindow } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { everything, useRoute, useStatus } from "../api/queries";
import type { Token } from "../api/types";
import { Confirm, Opener } from "../parts/Dialog";
import { Field, Form, Submit } from "../parts/Form";
import { useNow } from "../parts/hooks";
import { Loaded, Section } from "../parts/Page";
import { Copyable } from "../parts/Share";
import { When } from "../parts/Time";
import { Grant, polled, type Granted } from "./Grant";

/** Puts each browser after the token that it comes from. */
function byHolder(tokens: Token[]): Token[] {
  const places = new Map<string, number>();
  tokens.forEach(({ id, parent = "" }, i) => places.set(id, places.get(parent) ?? i));
  return tokens.toSorted((a, b) => (places.get(a.id) ?? 0) - (places.get(b.id) ?? 0));
}

export function Tokens(): ReactNode {
  const now = useNow(60_000);
  const works = ({ revoked, expires_at }: Token): boolean => !revoked && !(expires_at && Date.parse(expires_at) < now);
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
      <Loaded query={useRoute("GET /api/tokens", everything, polled)}>
        {({ items }) => (
          <ul className="list" aria-label="Tokens">
            {byHolder(items)
              .filter(works)
              .map((token) => (
                <Row key={token.id} token={token} />
              ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function Row({
  token: { id, name, role, parent, owner, inviter, created_at, expires_at },
}: {
  token: Token;
}): ReactNode {
  const revoke = useAction("DELETE /api/tokens/{id}", "GET /api/tokens");
  const here = useStatus().you.token_id === id;
  const title = parent ? `${name}’s browser` : name;
  return (
    <li className={parent && "nested"}>
      {parent && <AppWindow className="muted" />}
      <span className="grow">
        <strong>{title}</strong>{" "}
        <span className="muted">
          {owner ? "(the gateway’s own, for commands on its machine)" : here && "(in use here)"}
        </span>
        <small className="facts">
          <span>
            {parent ? "Signed in" : inviter ? `Invited by ${inviter}, joined` : "Made"} <When time={created_at} />
          </span>
          <span>
            {expires_at ? (
              <>
                Expires <When time={expires_at} ahead />
              </>
            ) : (
              "Never expires"
            )}
          </span>
          <code className="roomy">{id}</code>
        </small>
      </span>
      {!parent && <span className="tag">{role}</span>}
      {!owner && (
        <Confirm
          verb="Revoke"
          className="quiet"
          question={`Revoke ${title}?`}
          busy={revoke.busy}
          onConfirm={() => revoke.start({ id })}
        >
          It stops working at once, and so does every browser that it signed in. Its schedules are paused.
        </Confirm>
      )}
    </li>
  );
}

function NewToken(): ReactNode {
  const { url, pin } = useStatus();
  const { start, result: data, busy } = useAction("POST /api/tokens", "GET /api/tokens");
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
      onSubmit={(field) => start({ body: { name: field("name"), role: field("role") as Granted, ttl: field("ttl") } })}
    >
      <Field label="Name">
        <input name="name" required maxLength={128} placeholder="github-actions" autoComplete="off" />
      </Field>
      <Grant usual="ci" lifetimes={{ "2160h": "90 days", "168h": "7 days", "720h": "30 days", "8760h": "1 year" }} />
      <Submit label="Create token" busy={busy} />
    </Form>
  );
}
