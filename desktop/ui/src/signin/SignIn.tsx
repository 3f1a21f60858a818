import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { call, proof } from "../api/call";
import type { SignIn as Credentials } from "../api/types";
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

/** Starts the app afresh at its home page, with no secret in its address and nothing of the last user's. */
export function restart(): void {
  history.replaceState(null, "", "/");
  location.reload();
}

function useSignIn(): UseMutationResult<void, Error, Credentials> {
  return useMutation({
    mutationFn: async (body) => proof.set((await call("POST /api/session", { body })).proof),
    onSuccess: restart,
    meta: { inPlace: true },
  });
}

export function SignIn({ error = null }: { error?: Error | null }): ReactNode {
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
  const { mutate, error } = useSignIn();
  useEffect(() => mutate({ ticket }), [mutate, ticket]);
  if (!error) return <Door title="Signing in…" />;
  if (!signedIn) return <SignIn error={error} />;
  return (
    <Door title="You are already signed in">
      <p className="muted">This link no longer works, but your earlier sign-in does.</p>
      <button className="primary" onClick={restart}>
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

export function Join({ code }: { code: string }): ReactNode {
  const { mutate, error, isPending } = useSignIn();
  return (
    <Door title="Join this crew">
      <Failure error={error} />
      <Form onSubmit={(field) => mutate({ code, name: field("name") })}>
        <NameField />
        <button className="primary" disabled={isPending}>
          Join
        </button>
      </Form>
      {error && <a href={link()}>Use another link or code</a>}
    </Door>
  );
}
