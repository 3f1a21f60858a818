import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useState, type ReactNode } from "react";
import { useAction, useEffort } from "../api/actions";
import { proof } from "../api/call";
import { onDesktop } from "../api/host";
import { useMay, useStatus } from "../api/queries";
import { Opener } from "../parts/Dialog";
import { Choice } from "../parts/Form";
import { forgetKept } from "../parts/kept";
import { Loading, Page, Pairs, Section } from "../parts/Page";
import { Copyable, LoopbackNote, QR } from "../parts/Share";
import { When } from "../parts/Time";
import { Gateways } from "../signin/Gateways";
import { restart } from "../signin/SignIn";
import { Invitations } from "./Invitations";
import { pushState, setPush, type PushState } from "./push";
import { applyTheme, savedTheme, themes } from "./theme";
import { Tokens } from "./Tokens";

export function SettingsPage(): ReactNode {
  const { you, url, pin, version, started_at } = useStatus();
  const [theme, setTheme] = useState(savedTheme);
  useEffect(() => applyTheme(theme), [theme]);
  const signOut = useAction("DELETE /api/session");
  function signedOut(): void {
    proof.set();
    forgetKept();
    restart();
  }
  return (
    <Page title="Settings" layout="narrow">
      <Section title="You">
        <ul className="list">
          <Setting name={you.name} about={`Signed in with the role ${you.role}.`}>
            {onDesktop ? (
              <Opener label="Switch gateway" title="Gateways">
                {() => <Gateways />}
              </Opener>
            ) : (
              <button aria-busy={signOut.busy} onClick={() => signOut.start({}, signedOut)}>
                Sign out
              </button>
            )}
          </Setting>
          <Setting name="Your phone" about="Sign in there by QR code, and answer approvals from anywhere.">
            <Opener label="Show QR code" title="Sign in on your phone">
              {() => <PhoneLink />}
            </Opener>
          </Setting>
          {useMay("approve") && !onDesktop && <Notifications />}
          <Setting name="Theme">
            <Choice label="Theme" look="segments" options={themes} value={theme} onChange={setTheme} />
          </Setting>
        </ul>
      </Section>
      {useMay("administer") && (
        <>
          <Invitations />
          <Tokens />
        </>
      )}
      <Section title="Gateway">
        <Pairs
          pairs={[
            ["Address", url],
            ["Certificate pin", pin ?? "None: plain HTTP, on this machine only"],
            ["Version", version],
            ["Started", <When key="" time={started_at} />],
          ]}
        />
      </Section>
    </Page>
  );
}

function Setting({ name, about, children }: { name: string; about?: string; children: ReactNode }): ReactNode {
  return (
    <li>
      <span className="grow">
        <strong>{name}</strong>
        <small className="prose">{about}</small>
      </span>
      {children}
    </li>
  );
}

function PhoneLink(): ReactNode {
  const { start, result: data, busy } = useAction("POST /api/session/links");
  const ask = useEffectEvent(() => start({}));
  useEffect(() => ask(), []);
  if (busy) return <Loading />;
  return (
    data && (
      <>
        <p className="muted">
          Whoever opens this is signed in as you. It works once, and expires <When time={data.expires_at} ahead />.
        </p>
        <QR text={data.gateway + data.path} />
        <Copyable text={data.gateway + data.path} what="link" />
        <LoopbackNote url={data.gateway} />
        <small>To install the app and get notifications, the phone must trust the gateway’s certificate.</small>
      </>
    )
  );
}

const pushStates: Record<PushState, string> = {
  on: "This browser is told of each approval, even while the dashboard is closed.",
  off: "Be told of each approval, even while the dashboard is closed.",
  blocked: "They are blocked for this site. Allow them in the browser’s settings.",
  untrusted: "They need a certificate that this browser trusts, and a window that is not private.",
  unsupported: "On an iPhone, add this page to the Home Screen and open it from there.",
};

function Notifications(): ReactNode {
  const { data: state = "off", refetch } = useQuery({ queryKey: ["push"], queryFn: pushState });
  const change = useEffort((on: boolean) => setPush(on).finally(refetch));
  return (
    <Setting name="Notifications" about={pushStates[state]}>
      <button
        aria-busy={change.busy}
        disabled={state !== "on" && state !== "off"}
        onClick={() => change.start(state === "off")}
      >
        {state === "on" ? "Turn off" : "Turn on"}
      </button>
    </Setting>
  );
}
