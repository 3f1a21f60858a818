import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Reply {
  text?: string;
  thought?: string;
  call?: [name: string, input: object];
}

interface Message {
  role: string;
  content?: unknown;
}

/** A Chat Completions service. A conversation that mentions a key of `scripts` gets that script's next reply. */
export class Model {
  scripts: Record<string, Reply[]> = {};
  /** The messages of the latest request, as JSON. */
  heard = "";

  private readonly server: Server = createServer(async (request, response) => {
    const { messages } = (await json(request)) as { messages: Message[] };
    this.heard = JSON.stringify(messages);
    const script = Object.entries(this.scripts).find(([key]) => this.heard.includes(key))?.[1] ?? [];
    const { text, thought, call } = script[messages.filter((m) => m.role === "assistant").length] ?? { text: "Done." };
    const tool_calls = call && [
      { index: 0, id: "call", type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } },
    ];
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", reasoning_content: thought } }] },
      { choices: [{ index: 0, delta: { content: text, tool_calls }, finish_reason: call ? "tool_calls" : "stop" }] },
      { choices: [], usage: { prompt_tokens: Math.ceil(this.heard.length / 4), completion_tokens: 60 } },
    ];
    response.setHeader("Content-Type", "text/event-stream");
    response.end(
      [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`).join(""),
    );
  });

  /** Returns a config.yaml that uses the model. */
  async start(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.server.address() as AddressInfo;
    return `model: {provider: test, name: scripted}\nproviders:\n  test: {api: chat, baseURL: "http://127.0.0.1:${port}/v1"}\n`;
  }

  stop(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}
