import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Crew } from "./crew";

interface Forge {
  repo: string;
  branches: string[];
  /** Gives a Trigger a token for it. */
  connect(crew: Crew, trigger: string): Promise<void>;
}

/** Stands in for as much of GitHub as a Trigger on pushes needs. */
export async function serveForge(): Promise<Forge> {
  const branches: string[] = [];
  const server = createServer((request, response) => {
    const refs = branches.map((name) => ({ ref: `refs/heads/${name}`, object: { sha: "a".repeat(40) } }));
    response.end(JSON.stringify(request.url?.includes("matching-refs") ? refs : {}));
  }).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    repo: `http://127.0.0.1:${(server.address() as AddressInfo).port}/team/shop`,
    branches,
    async connect(crew, trigger) {
      const headers = {
        Authorization: `Bearer ${await crew.axcrew("token", "create", "--role", "admin", "--name", "setup")}`,
      };
      await fetch(`${crew.url}/api/triggers/${trigger}/token`, { method: "PUT", headers, body: '{"token": "t"}' });
    },
  };
}
