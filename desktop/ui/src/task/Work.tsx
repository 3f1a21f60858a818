import { useQuery } from "@tanstack/react-query";
import { Download, FileDiff, Package } from "lucide-react";
import type { ReactNode } from "react";
import { useEffort } from "../api/actions";
import { call } from "../api/call";
import { host } from "../api/host";
import type { Artifact, Task } from "../api/types";
import { Files } from "../diff/Patch";
import { bytes } from "../format";
import { Exact } from "../parts/Exact";
import { Empty, Loaded } from "../parts/Page";
import { Rows } from "../parts/Rows";
import { Tool } from "../parts/Tool";
import { SaveDiff } from "../review/SaveDiff";
import { useChange, type Version } from "../review/versions";

/** `task` is as its attempt of that `number` left it. */
interface Props {
  run: string;
  task: Task;
  number: number;
}

export function TaskDiff({ run, task, number }: Props): ReactNode {
  const version: Version | undefined = task.commits && { run, attempts: [{ task: task.name, attempt: number }] };
  const change = useChange(version);
  if (!version) {
    return (
      <Empty icon={FileDiff} title={task.ended_at ? "It changed no repository" : "No changes yet"}>
        <p>What a task changes in its workspace appears here when it ends.</p>
      </Empty>
    );
  }
  return (
    <section className="sheet full" aria-label="Diff" tabIndex={0}>
      <Loaded query={change}>{(files) => <Files files={files} />}</Loaded>
      {change.error && <SaveDiff version={version} />}
    </section>
  );
}

export function Artifacts({ run, task, number }: Props): ReactNode {
  const request = { id: run, task: task.name, attempt: number };
  const work = useQuery({
    queryKey: ["GET /api/runs/{id}/tasks/{task}/work", request, task.status],
    queryFn: ({ signal }) => call("GET /api/runs/{id}/tasks/{task}/work", request, { signal }),
  });
  return (
    <Loaded query={work}>
      {({ artifacts }) =>
        artifacts ? (
          <Rows
            label="Artifacts"
            className="grow"
            count={artifacts.length}
            rowHeight={44}
            row={(i) => artifacts[i] && <ArtifactRow run={run} artifact={artifacts[i]} />}
          />
        ) : (
          <Empty icon={Package} title="No artifacts">
            <p>
              The files that a task names under <code>artifacts</code> appear here when it ends.
            </p>
          </Empty>
        )
      }
    </Loaded>
  );
}

function ArtifactRow({ run, artifact: { path, size, sha256 } }: { run: string; artifact: Artifact }): ReactNode {
  const object = { id: run, kind: "blob", name: sha256 };
  const save = useEffort(() =>
    host.download("/api/runs/{id}/objects/{kind}/{name}", object, path.split("/").at(-1) ?? path),
  );
  return (
    <div className="artifact">
      <code className="clip grow">
        <Exact text={path} />
      </code>
      <small className="number">{bytes(size)}</small>
      <Tool icon={Download} label={`Download ${path}`} busy={save.busy} onClick={() => save.start(undefined)} />
    </div>
  );
}
