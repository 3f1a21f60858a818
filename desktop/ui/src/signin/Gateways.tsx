import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useEffort } from "../api/actions";
import { address, send } from "../api/call";
import { Confirm } from "../parts/Dialog";
import { Field, Form } from "../parts/Form";
import { Failure } from "../parts/Page";
import { NameField, restart } from "./SignIn";

/** A gateway that the desktop app knows. */
interface Known {
  url: string;
  current: boolean;
  /** Whether it is the one that `axcrew` uses on this machine, which the app cannot forget. */
  local: boolean;
}

const path = "/desktop/gateways";

/** Lists, switches and adds the desktop app's gateways. `trouble` is why the current one is of no use. */
export function Gateways({ trouble = null }: { trouble?: Error | null }): ReactNode {
  const known = useQuery({ queryKey: [path], queryFn: () => send<Known[]>("GET", path), refetchInterval: 2000 });
  const change = useEffort((request: Parameters<typeof send>) => send(...request).then(() => restart()), {
    inPlace: true,
  });
  const isBusyWith = (method: string, url?: string): boolean =>
    change.input?.[0] === method && change.input[1] === address(path, { url });
  return (
    <>
      <Failure error={change.error ?? known.error ?? (known.data?.length ? trouble : null)} />
      {known.data?.length === 0 && (
        <p className="muted">
          Start one on this machine with <code>axcrew up --local</code>, and it opens here by itself. Or join a team’s.
        </p>
      )}
      <ul className="list">
        {known.data?.map(({ url, current, local }) => (
          <li key={url}>
            <span className="grow">{new URL(url).host}</span>
            {!local && (
              <Confirm
                verb="Forget"
                className="quiet"
                question={`Forget ${url}?`}
                busy={isBusyWith("DELETE", url)}
                onConfirm={() => change.start(["DELETE", address(path, { url })])}
              >
                You will need a new invitation to connect again.
              </Confirm>
            )}
            {current ? (
              <span className="tag">Current</span>
            ) : (
              <button aria-busy={isBusyWith("PUT", url)} onClick={() => change.start(["PUT", address(path, { url })])}>
                Switch
              </button>
            )}
          </li>
        ))}
      </ul>
      <Form onSubmit={(field) => change.start(["POST", path, { code: field("code"), name: field("name") }])}>
        <Field
          label="Invitation code"
          hint={
            <>
              An admin makes one with <code>axcrew invite --role operator</code>.
            </>
          }
        >
          <input name="code" required placeholder="axc1_…" autoComplete="off" spellCheck={false} />
        </Field>
        <NameField />
        <button className="primary" aria-busy={isBusyWith("POST")}>
          Connect
        </button>
      </Form>
    </>
  );
}
