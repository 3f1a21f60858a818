import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { useEffort } from "../api/actions";
import { host } from "../api/host";
import { Tool } from "../parts/Tool";
import type { Version } from "./versions";

async function save(version: Version): Promise<void> {
  if ("approval" in version) {
    const { request_id } = version.approval;
    return host.download("/api/permissions/{request_id}/diff", { request_id }, `${request_id}.diff`);
  }
  for (const { task, attempt } of version.attempts) {
    await host.download("/api/runs/{id}/tasks/{task}/diff", { id: version.run, task, attempt }, `${task}.diff`);
  }
}

export function SaveDiff({ version }: { version: Version }): ReactNode {
  const { start, busy } = useEffort(save);
  return <Tool icon={Download} label="Download the diff" busy={busy} onClick={() => start(version)} />;
}
