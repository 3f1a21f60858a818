/** An agent that speaks ACP. It asks to run a command, and then edits a file, which it reports as a diff. */
const program = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
let prompt;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: {}, authMethods: [] } });
  else if (method === "session/new") send({ id, result: { sessionId: "s" } });
  else if (method === "session/prompt") {
    prompt = id;
    const toolCall = { toolCallId: "1", title: "rm -rf build", kind: "execute", rawInput: { command: "rm -rf build" } };
    update({ sessionUpdate: "tool_call", status: "pending", ...toolCall });
    const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
    send({ id: "ask", method: "session/request_permission", params: { sessionId: "s", toolCall, options } });
  } else if (id === "ask") {
    update({ sessionUpdate: "tool_call_update", toolCallId: "1", status: "failed" });
    require("fs").writeFileSync("VERSION", "2.0.0\\n");
    const content = [{ type: "diff", path: "VERSION", oldText: "1.8.1\\n", newText: "2.0.0\\n" }];
    update({ sessionUpdate: "tool_call", toolCallId: "2", title: "Edit VERSION", kind: "edit", status: "completed", content });
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "It is now **2.0.0**." } });
    update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 1.25, currency: "USD" } });
    send({ id: prompt, result: { stopReason: "end_turn" } });
  }
});`;

/** A device's settings for it, under the name "visitor". */
export const outsideAgent = `agents: ${JSON.stringify({ visitor: { command: ["node", "-e", program] } })}\n`;
