import { expect, test } from "vitest";
import { takeFrames } from "./frames";

test("frames read the same wherever the stream was cut", () => {
  const stream = new TextEncoder().encode(
    '{"kind":"task.ready","payload":{}}\n6 {"kind":"task.output","payload":{}}\né\n\n{\n{"kind":"task.output","payload":{"text":"old"}}\n\n',
  );
  for (let cut = 0; cut <= stream.length; cut++) {
    const payloads: unknown[] = [];
    const rest = takeFrames(stream.subarray(0, cut), (e) => payloads.push(e.payload));
    takeFrames(stream.subarray(cut - rest.length), (e) => payloads.push(e.payload));
    expect(payloads).toEqual([{}, { text: "é\n\n{\n" }, { text: "old" }]);
  }
});
