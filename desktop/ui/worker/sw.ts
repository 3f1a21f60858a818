// The service worker shows pushed approvals, and lets the installed app open while the gateway is out of reach.
import type { PushMessage } from "../src/api/types";

declare const self: ServiceWorkerGlobalScope;

const shell = ["/", "/app.js", "/app.css", "/icon.svg"];

self.addEventListener("install", (event) => {
  event.waitUntil(
    caches
      .open("shell")
      .then((cache) => cache.addAll(shell))
      .then(() => self.skipWaiting()),
  );
});

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const path = new URL(event.request.url).pathname;
  if (shell.includes(path)) event.respondWith(freshOrCached(path));
});

async function freshOrCached(path: string): Promise<Response> {
  const cache = await caches.open("shell");
  const response = await fetch(path).catch(() => Response.error());
  if (!response.ok) return (await cache.match(path)) ?? response;
  await cache.put(path, response.clone());
  return response;
}

// A notification has no Allow button: it does not show all that would be allowed.
self.addEventListener("push", (event) => {
  if (!event.data) return;
  const { title, body, request_id } = event.data.json() as PushMessage;
  event.waitUntil(self.registration.showNotification(title, { body, tag: request_id, icon: "/icon-192.png" }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(`/#/?approval=${encodeURIComponent(event.notification.tag)}`));
});

async function show(place: string): Promise<void> {
  const [open] = await self.clients.matchAll({ type: "window" });
  await (open ? (await open.focus()).navigate(place) : self.clients.openWindow(place));
}
