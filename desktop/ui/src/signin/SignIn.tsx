import { useEffect, useEffectEvent, type ReactNode } from "react";
import { useEffort, type Action } from "../api/actions";
import { call, proof } from "../api/call";
import type { Actor, SignIn as Credentials } from "../api/types";
import { Field, Form } from "../parts/Form";
import { Failure } from "../parts/Page";
import { Copyable } from "../parts/Share";
import { go, link } from "../router";

export function Door({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <main className="door">
      <img src="/icon.svg" alt="" />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

/** Starts the app afresh, with no secret in its address and nothing of the last user's. */
export function restart(place = ""): void {
  history.replaceState(null, "", `/${place}`);
  location.reload();
}

/** The place that someone came for, and was asked to sign in at. A sign-in link may open in another tab, so all tabs share it. */
const wanted = {
  note(): void {
    if (/^#\/(?!signin\/|join\/)./.test(location.hash))
      localStorage.setItem("wanted", `${Date.now()} ${location.hash}`);
  },
  take(): string | undefined {
    const [at, place] = localStorage.getItem("wanted")?.split(" ") ?? [];
    localStorage.removeItem("wanted");
    return Date.now() - Number(at) < 3_600_000 ? place : undefined;
  },
};

function useSignIn(): Action<Credentials, void> {
  async function signIn(body: Credentials): Promise<void> {
    proof.set((await call("POST /api/session", { body })).proof);
    restart(wanted.take());
  }
  return useEffort(signIn, { inPlace: true });
}

export function SignIn({ error = null }: { error?: Error | null }): ReactNode {
  useEffect(() => wanted.note());
  function open(pasted: string): void {
    const last = pasted.replace(/\s/g, "").split("/").at(-1) ?? "";
    go(link(last.startsWith("axc") ? "join" : "signin", last));
  }
  return (
    <Door title="Sign in to AXCrew">
      <Failure error={error} />
      <p className="muted">
        Run this on the gateway’s machine, or wherever you are logged in, and open the link that it prints.
      </p>
      <Copyable text="axcrew dashboard" what="command" />
      <Form onSubmit={(field) => open(field("pasted"))}>
        <Field label="Or paste a link or an invitation code">
          <input name="pasted" required autoComplete="off" autoCapitalize="off" spellCheck={false} />
        </Field>
        <button className="primary">Continue</button>
      </Form>
    </Door>
  );
}

export function UseTicket({ ticket, signedIn }: { ticket: string; signedIn: boolean }): ReactNode {
  const { start, error } = useSignIn();
  const redeem = useEffectEvent(() => start({ ticket }));
  useEffect(() => redeem(), []);
  if (!error) return <Door title="Signing in…" />;
  if (!signedIn) return <SignIn error={error} />;
  return (
    <Door title="You are already signed in">
      <p className="muted">This link no longer works, but your earlier sign-in does.</p>
      <button className="primary" onClick={() => restart()}>
        Open the dashboard
      </button>
    </Door>
  );
}

export function NameField(): ReactNode {
  return (
    <Field label="Your name" hint="Your runs and answers are recorded under it.">
      <input name="name" required maxLength={128} autoComplete="name" />
    </Field>
  );
}

/** `as` is who this browser is signed in as already, if anyone. */
export function Join({ code, as }: { code: string; as?: Actor }): ReactNode {
  const { start, error, busy } = useSignIn();
  return (
    <Door title="Join this crew">
      {as && (
        <p className="note">
          This browser is signed in as <strong>{as.name}</strong>, with the role {as.role}. Joining replaces that, and
          uses up the invitation.
        </p>
      )}
      <Failure error={error} />
      <Form onSubmit={(field) => start({ code, name: field("name") })}>
        <NameField />
        <button className={as ? undefined : "primary"} aria-busy={busy}>
          {as ? "Join as someone else" : "Join"}
        </button>
      </Form>
      {as ? (
        <a className="button primary" href={link()}>
          Stay signed in
        </a>
      ) : (
        error && <a href={link()}>Use another link or code</a>
      )}
    </Door>
  );
}
