// Prints a run's events until it ends. Node.js 20 needs --experimental-websocket.
//   AXCREW_URL=... AXCREW_TOKEN=... node subscribe.mjs RUN
const { AXCREW_URL = "", AXCREW_TOKEN } = process.env;
const query = new URLSearchParams({ run: process.argv[2] });
const socket = new WebSocket(`${AXCREW_URL.replace(/^http/, "ws")}/api/ws?${query}`, {
  headers: { Authorization: `Bearer ${AXCREW_TOKEN}` },
});

process.exitCode = 1; // until the run's end is seen
socket.addEventListener("error", () => console.error("The connection has failed."));
socket.addEventListener("message", ({ data }) => {
  /** @type {{seq: number, kind: string}} */
  const event = JSON.parse(data);
  console.log(event.seq, event.kind);
  if (["run.completed", "run.failed", "run.cancelled"].includes(event.kind)) {
    process.exitCode = 0;
    socket.close();
  }
});
