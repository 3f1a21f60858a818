import { Play } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useDevices } from "../api/queries";
import { Field, Form } from "../parts/Form";
import { Failure } from "../parts/Page";
import { useDraft, useStart } from "./start";

export function FromPrompt(): ReactNode {
  const [prompt, setPrompt] = useDraft("prompt");
  const [ask, setAsk] = useState(true);
  const devices = useDevices().data?.items.filter((d) => d.status !== "revoked");
  const start = useStart();

  function submit(device: string): void {
    const task = {
      name: "agent",
      // As a parameter the prompt stays text, even if it has ${{ }} in it.
      prompt: "${{ params.prompt }}",
      device: device ? { name: device } : undefined,
      permissions: ask ? { shell: "ask", write: "ask" } : undefined,
    };
    const workflow = {
      apiVersion: "ax.io/v1alpha1",
      kind: "Workflow",
      metadata: { name: "prompt" },
      spec: { params: { prompt }, tasks: [task] },
    };
    start.mutate({ body: JSON.stringify(workflow) });
  }

  return (
    <Form onSubmit={(field) => submit(field("device"))}>
      <Field
        label="What should the agent do?"
        hint="It works in an empty sandbox. To give it a repository, use a workflow with a workspace."
      >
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
