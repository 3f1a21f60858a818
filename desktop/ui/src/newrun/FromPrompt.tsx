import { Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import { everything, useDevices, useRoute } from "../api/queries";
import { Field, Form } from "../parts/Form";
import { Failure } from "../parts/Page";
import { useDraft, useStart } from "./start";

export function FromPrompt(): ReactNode {
  const [prompt, setPrompt] = useDraft("prompt");
  const [ask, setAsk] = useState(true);
  const devices = useDevices().data?.items.filter((d) => d.status !== "revoked");
  const workspaces = useRoute("GET /api/workspaces", { ...everything, atespace: "default" }).data?.items ?? [];
  const start = useStart("POST /api/runs");

  function submit(device: string, workspace: string): void {
    const task = {
      name: "agent",
      // As a parameter the prompt stays text, even if it has ${{ }} in it.
      prompt: "${{ params.prompt }}",
      device: device ? { name: device } : undefined,
      workspaces: workspace ? [{ name: workspace }] : undefined,
      permissions: ask ? { shell: "ask", write: "ask" } : undefined,
    };
    const workflow = {
      apiVersion: "ax.io/v1alpha1",
      kind: "Workflow",
      metadata: { name: "prompt" },
      spec: { title: "${{ params.prompt }}", params: { prompt }, tasks: [task] },
    };
    start.mutate({ body: JSON.stringify(workflow) });
  }

  return (
    <Form onSubmit={(field) => submit(field("device"), field("workspace"))}>
      <Field label="What should the agent do?">
        <textarea
          required
          rows={7}
          value={prompt}
          onChange={(e) => setPrompt(e.target.value)}
          placeholder="Write a script that finds duplicate files, and test it"
        />
      </Field>
      <Field label="Device">
        <select name="device">
          <option value="">Any that has a model</option>
          {devices?.map((d) => (
            <option key={d.id} value={d.name} disabled={!d.models}>
              {d.name} ({d.status === "online" ? (d.models?.[0] ?? "no model") : d.status})
            </option>
          ))}
        </select>
      </Field>
      <Field
        label="Workspace"
        hint={
          workspaces.length === 0 && (
            <>
              To give it a repository, save a Workspace with <code>axcrew apply -f FILE</code>.
            </>
          )
        }
      >
        <select name="workspace">
          <option value="">An empty folder</option>
          {workspaces.map(({ metadata: { name } }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <label className="check">
        <input type="checkbox" checked={ask} onChange={(e) => setAsk(e.target.checked)} />
        Ask before each command and each change
      </label>
      {devices?.every((d) => !d.models) && (
        <p className="note">
          No device has a model yet, so this run will wait. Set <code>model</code> in <code>~/.ax/config.yaml</code> on
          one of them.
        </p>
      )}
      <Failure error={start.error} />
      <div className="actions">
        <button className="primary" disabled={start.isPending}>
          <Play />
          Start run
        </button>
      </div>
    </Form>
  );
}
