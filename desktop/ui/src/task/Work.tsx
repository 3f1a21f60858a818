import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { Download, FileDiff, Package } from "lucide-react";
import type { ReactNode } from "react";
import { call, type Reply, type Route } from "../api/call";
import { host } from "../api/host";
import type { Artifact } from "../api/types";
import { bytes } from "../format";
import { DiffView } from "../parts/DiffView";
import { Exact } from "../parts/Exact";
import { Empty, Loaded } from "../parts/Page";
import { Rows } from "../parts/Rows";
import { toast } from "../parts/Toasts";
import type { Attempt } from "./attempts";

interface Props {
  run: string;
  task: string;
  attempt: Attempt;
}

/** Reads what an attempt left, and again when it ends. */
function useLeft<R extends Route & `GET /api/runs/{id}/tasks/{task}/${"diff" | "work"}`>(
  route: R,
  { run, task, attempt }: Props,
): UseQueryResult<Reply<R>> {
  const request = { id: run, task, attempt: attempt.number };
  return useQuery({
    queryKey: [route, request, attempt.status],
    queryFn: ({ signal }) => call(route, request, { signal }),
  });
}

export function TaskDiff(props: Props): ReactNode {
  return props.attempt.ended_at ? <EndedDiff {...props} /> : <NoDiff title="No changes yet" />;
}

function EndedDiff(props: Props): ReactNode {
  return (
    <Loaded query={useLeft("GET /api/runs/{id}/tasks/{task}/diff", props)}>
      {(text) => (text ? <DiffView text={text} /> : <NoDiff title="It changed no repository" />)}
    </Loaded>
  );
}

function NoDiff({ title }: { title: string }): ReactNode {
  return (
    <Empty icon={FileDiff} title={title}>
      <p>What a task changes in its workspace appears here when it ends.</p>
    </Empty>
  );
}

export function Artifacts(props: Props): ReactNode {
  function row(artifact?: Artifact): ReactNode {
    if (!artifact) return null;
    const { path, size, sha256 } = artifact;
    const object = { id: props.run, kind: "blob", name: sha256 };
    const save = (): unknown =>
      host.download("/api/runs/{id}/objects/{kind}/{name}", object, path.split("/").at(-1) ?? path).catch(toast);
    return (
      <div className="artifact">
        <code className="clip grow">
          <Exact text={path} />
        </code>
        <small className="number">{bytes(size)}</small>
        <button className="quiet" aria-label={`Download ${path}`} onClick={save}>
          <Download />
        </button>
      </div>
    );
  }
  return (
    <Loaded query={useLeft("GET /api/runs/{id}/tasks/{task}/work", props)}>
      {({ artifacts }) =>
        artifacts ? (
          <Rows
            label="Artifacts"
            className="grow"
            count={artifacts.length}
            rowHeight={44}
            row={(i) => row(artifacts[i])}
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
