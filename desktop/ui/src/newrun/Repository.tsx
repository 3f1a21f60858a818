import type { ReactNode } from "react";
import { everything, useMay, useRoute } from "../api/queries";
import type { Resource, SentRepository } from "../api/types";
import { Field, Select, type Option } from "../parts/Form";
import { useKept } from "../parts/kept";
import { When } from "../parts/Time";

/** What a run can start from: a repository that the person has sent, or a saved Workspace. */
interface Start {
  id: string;
  label: string;
  hint: ReactNode;
  hasRepository: boolean;
  repository?: string;
  workspace?: string;
}

const ofSent = ({ project, name, origin, commit, sent_at }: SentRepository): Start => ({
  id: project,
  repository: project,
  label: name ?? origin ?? `Repository ${project.slice(0, 8)}`,
  hint: (
    <>
      As you sent it <When time={sent_at} />, at <code>{commit.slice(0, 7)}</code>.
    </>
  ),
  hasRepository: true,
});

function ofSaved({ metadata: { name }, spec }: Resource): Start {
  const urls = ((spec as { git?: Array<{ repo?: string }> } | null)?.git ?? []).flatMap(({ repo }) => repo ?? []);
  return {
    id: `workspace ${name}`,
    workspace: name,
    label: `${name} (workspace)`,
    hint: urls.join(", "),
    hasRepository: urls.length > 0,
  };
}

interface Chosen {
  field: ReactNode;
  start?: Start;
  /** Whether the choices have come, without which a run could start from the wrong one. */
  ready: boolean;
}

/** Offers the repositories that the crew knows. A prompt starts from the latest unless told otherwise. A workflow names its own Workspaces. */
export function useRepository(use: "prompt" | "workflow", owner: string = use): Chosen {
  const sent = useRoute("GET /api/repositories", everything, { enabled: useMay("operate") });
  const saved = useRoute("GET /api/workspaces", { ...everything, atespace: "default" }, { enabled: use === "prompt" });
  const starts = [
    ...(sent.data?.items.map(ofSent) ?? []),
    ...((use === "prompt" && saved.data?.items.map(ofSaved)) || []),
  ];
  const [picked, pick] = useKept(`repository ${owner}`, "");
  const usual = use === "prompt" && picked !== "none" ? starts.find(({ hasRepository }) => hasRepository) : undefined;
  const start = starts.find(({ id }) => id === picked) ?? usual;
  const unknown = (
    <>
      Run <code>axcrew do</code> in a repository once, or save a Workspace, and it is offered here.
    </>
  );
  const none = use === "prompt" ? "None: an empty folder" : "As the workflow says";
  const field = (use === "prompt" || starts.length > 0) && (
    <Field label="Repository" hint={starts.length === 0 ? unknown : start?.hint}>
      <Select
        options={[...starts.map(({ id, label }): Option => [id, label]), ["none", none]]}
        value={start?.id ?? "none"}
        onChange={pick}
      />
    </Field>
  );
  return { field, start, ready: !sent.isLoading && !saved.isLoading };
}
