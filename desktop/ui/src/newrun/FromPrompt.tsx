import { useLayoutEffect, useRef, type ReactNode } from "react";
import { useDevices } from "../api/queries";
import type { Device } from "../api/types";
import { Field, Form, Select, TextBox } from "../parts/Form";
import { useKept } from "../parts/kept";
import { Failure } from "../parts/Page";
import { useRepository } from "./Repository";
import { useStart } from "./start";
import { StartButton } from "./StartButton";

interface Options {
  device: string;
  agent: string;
  check: string;
  ask: boolean;
}

function workflowFor(prompt: string, { device, agent, check, ask }: Options, workspace?: string): string {
  const task = {
    name: "agent",
    // As a parameter the prompt stays text, even if it has ${{ }} in it.
    prompt: "${{ params.prompt }}",
    agent: agent || undefined,
    check: check.trim() || undefined,
    device: device ? { name: device } : undefined,
    workspaces: workspace ? [{ name: workspace }] : undefined,
    permissions: ask && !agent ? { shell: "ask", write: "ask" } : undefined,
  };
  const spec = { title: "${{ params.prompt }}", params: { prompt }, tasks: [task] };
  return JSON.stringify({ apiVersion: "ax.io/v1alpha1", kind: "Workflow", metadata: { name: "prompt" }, spec });
}

export function FromPrompt(): ReactNode {
  const [prompt, setPrompt] = useKept("prompt", "");
  const { field, start: from, ready } = useRepository("prompt");
  const devices = useDevices().data?.items.filter((d) => d.status !== "revoked");
  const agents = [...new Set(devices?.flatMap((d) => d.agents ?? []))];
  const [kept, keep] = useKept<Options>(`options ${from?.id}`, { device: "", agent: "", check: "", ask: true });
  // What was chosen last time may have left the crew.
  const options = {
    ...kept,
    device: devices?.find(({ name }) => name === kept.device)?.name ?? "",
    agent: agents.find((name) => name === kept.agent) ?? "",
  };
  const able = (d: Device): boolean => (options.agent ? Boolean(d.agents?.includes(options.agent)) : Boolean(d.models));
  const run = useStart("POST /api/runs");
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (document.activeElement?.matches("[type=radio]") || box.current?.focus()), []);

  function submit(): void {
    run.start({ body: workflowFor(prompt, options, from?.workspace), repository: from?.repository }, () =>
      setPrompt(undefined),
    );
  }
  return (
    <Form onSubmit={submit}>
      <div className="composer">
        <TextBox
          ref={box}
          required
          rows={4}
          aria-label="What should the agent do?"
          placeholder="What should the agent do?"
          maxLength={65536}
          value={prompt}
          onChange={setPrompt}
        />
        <div className="actions">
          <span className="keys grow">
            <kbd>Ctrl</kbd>
            <kbd>Enter</kbd> to start
          </span>
          <StartButton busy={run.busy} disabled={!ready} />
        </div>
      </div>
      <Failure error={run.error} />
      {devices?.every((d) => !able(d)) && (
        <p className="note">
          No device has a model yet, so this run will wait. Set <code>model</code> in <code>~/.ax/config.yaml</code> on
          one of them.
        </p>
      )}
      <div className="fields">
        {field}
        <Field label="Device">
          <select value={options.device} onChange={(e) => keep({ ...options, device: e.target.value })}>
            <option value="">Any that can</option>
            {devices?.map((d) => (
              <option key={d.id} value={d.name} disabled={!able(d)}>
                {d.name} ({d.status === "online" ? (d.models?.[0] ?? "no model") : d.status})
              </option>
            ))}
          </select>
        </Field>
        <Field label="Check (optional)" hint="A command that must pass. If it fails, the agent tries again.">
          <input
            placeholder="make test"
            autoCapitalize="off"
            spellCheck={false}
            value={options.check}
            onChange={(e) => keep({ ...options, check: e.target.value })}
          />
        </Field>
        {agents.length > 0 && (
          <Field label="Agent">
            <Select
              options={[["", "Built in"], ...agents]}
              value={options.agent}
              onChange={(agent) => keep({ ...options, agent })}
            />
          </Field>
        )}
      </div>
      {!options.agent && (
        <label className="check">
          <input type="checkbox" checked={options.ask} onChange={(e) => keep({ ...options, ask: e.target.checked })} />
          Ask before each command and each change
        </label>
      )}
    </Form>
  );
}
