import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Reply {
  /** A list is sent a piece at a time, and each promise in it is waited for. */
  text?: string | Array<string | Promise<unknown>>;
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
    if (request.url !== "/v1/chat/completions") return void response.writeHead(404).end();
    const { messages } = (await json(request)) as { messages: Message[] };
    const heard = (this.heard = JSON.stringify(messages));
    const script = Object.entries(this.scripts).find(([key]) => heard.includes(key))?.[1] ?? [];
    const {
      text = "",
      thought,
      call,
    } = script[messages.filter((m) => m.role === "assistant").length] ?? { text: "Done." };
    const tool_calls = call && [
      { index: 0, id: "call", type: "function", function: { name: call[0], arguments: JSON.stringify(call[1]) } },
    ];
    const send = (chunk: object): unknown => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    response.setHeader("Content-Type", "text/event-stream");
    send({ choices: [{ index: 0, delta: { role: "assistant", reasoning_content: thought } }] });
    for (const piece of [text].flat()) {
      if (typeof piece === "string") send({ choices: [{ index: 0, delta: { content: piece } }] });
      else await piece;
    }
    send({ choices: [{ index: 0, delta: { tool_calls }, finish_reason: call ? "tool_calls" : "stop" }] });
    send({ choices: [], usage: { prompt_tokens: 9000, completion_tokens: 1000 } });
    response.end("data: [DONE]\n\n");
  });

  /** Returns a config.yaml that uses the model. Each request costs $0.10. */
  async start(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.server.address() as AddressInfo;
    return `model: {provider: test, name: scripted}\nproviders:\n  test: {api: chat, price: {input: 10, output: 10}, baseURL: "http://127.0.0.1:${port}/v1"}\n`;
  }

  stop(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}
