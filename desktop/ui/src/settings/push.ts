import { call } from "../api/call";
import { onDesktop } from "../api/host";

declare const trustedTypes:
  | { createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string } }
  | undefined;

let registered: Promise<ServiceWorkerRegistration | undefined> = Promise.resolve(undefined);

/** Installs the service worker. A browser refuses if it does not trust the gateway's certificate. */
export function registerWorker(): void {
  if (onDesktop || !("serviceWorker" in navigator)) return;
  const rules = { createScriptURL: (): string => "/sw.js" };
  const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("worker", rules);
  registered = navigator.serviceWorker.register(policy.createScriptURL("")).then(
    () => navigator.serviceWorker.ready,
    () => undefined,
  );
}

export type PushState = "on" | "off" | "blocked" | "untrusted" | "unsupported";

export async function pushState(): Promise<PushState> {
  const worker = await registered;
  if (!worker) return "untrusted";
  if (!worker.pushManager) return "unsupported";
  if (Notification.permission === "denied") return "blocked";
  const [subscription, { endpoint }] = await Promise.all([
    worker.pushManager.getSubscription(),
    call("GET /api/push", {}),
  ]);
  return subscription && subscription.endpoint === endpoint ? "on" : "off";
}

export async function setPush(on: boolean): Promise<void> {
  // Safari asks only in direct answer to a tap, so nothing may be awaited first.
  if (on && (await Notification.requestPermission()) !== "granted") return;
  const manager = (await registered)?.pushManager;
  await (await manager?.getSubscription())?.unsubscribe(); // it may be for a key that the gateway no longer has
  if (!on || !manager) return void (await call("DELETE /api/push", {}));
  const { key } = await call("GET /api/push", {});
  const { endpoint = "", keys = {} } = (
    await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key })
  ).toJSON();
  await call("PUT /api/push", { body: { endpoint, public_key: keys.p256dh ?? "", auth: keys.auth ?? "" } });
}
