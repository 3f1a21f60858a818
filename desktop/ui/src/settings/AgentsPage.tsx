import { useState, type ReactNode } from "react";
import { useAction } from "../api/actions";
import { useDevices, useMay, useRoute } from "../api/queries";
import type { Subagents } from "../api/types";
import { Opener } from "../parts/Dialog";
import { Field, Form } from "../parts/Form";
import { Failure, Loaded, Page, Section } from "../parts/Page";
import { toast } from "../parts/Toasts";
import { link } from "../router";

export function AgentsPage(): ReactNode {
  const mayChange = useMay("administer");
  const add = (
    <Opener label="Add a project" title="Add a project">
      {(close) => <Limits limits={{}} onSaved={close} />}
    </Opener>
  );
  return (
    <Page title="Agents" parent={{ name: "Plugins", href: link("plugins") }} layout="narrow">
      <Loaded query={useRoute("GET /api/plugins/agents", {})}>
        {({ global, projects }) => (
          <>
            <Section
              title="Subagents"
              about="An agent can hand work to subagents. Depth 0 forbids that, 1 allows children, and more allows nesting. Concurrency is how many of one task’s subagents work at once. A change holds for attempts that start after it."
            >
              <ul className="list">
                <li>
                  <Limits key={JSON.stringify(global)} project="" limits={global} />
                </li>
              </ul>
            </Section>
            <Section
              title="Projects"
              about="A project is a workflow, by name. Its limits replace the global ones."
              actions={mayChange && add}
            >
              <ul className="list">
                {Object.keys(projects).length === 0 && <li className="muted">All projects use the global limits.</li>}
                {Object.entries(projects).map(([name, limits]) => (
                  <li key={name}>
                    <Limits key={JSON.stringify(limits)} project={name} limits={limits} />
                  </li>
                ))}
              </ul>
            </Section>
          </>
        )}
      </Loaded>
      <Ceilings />
    </Page>
  );
}

/** Edits the global limits if `project` is "", and a new project's if it is absent. */
function Limits({
  project,
  limits,
  onSaved = () => toast("Saved"),
}: {
  project?: string;
  limits: Subagents;
  onSaved?: () => void;
}): ReactNode {
  const mayChange = useMay("administer");
  const save = useAction("PUT /api/plugins/agents", "GET /api/plugins/agents");
  const remove = useAction("PUT /api/plugins/agents", "GET /api/plugins/agents");
  const projects = useRoute("GET /api/plugins/agents", {}).data?.projects ?? {};
  const [mistake, setMistake] = useState<Error | null>(null);
  const limit = { type: "number", max: 64, placeholder: project === "" ? "No limit" : "Global", disabled: !mayChange };
  function submit(field: (name: string) => string): void {
    const [depth, concurrency] = [field("depth"), field("concurrency")].map((typed) =>
      typed ? Number(typed) : undefined,
    );
    const name = project ?? field("project").trim();
    if (project === undefined && Object.hasOwn(projects, name))
      setMistake(new Error(`${name} has limits already. Change them in the list.`));
    else if (project === undefined && depth === undefined && concurrency === undefined)
      setMistake(new Error("give it a depth, a concurrency or both"));
    else save.start({ project: name, body: { depth, concurrency } }, onSaved);
  }
  return (
    <Form className={project === undefined ? "form" : "limits"} onSubmit={submit}>
      {project === undefined ? (
        <Field label="Workflow name">
          <input name="project" required autoComplete="off" autoCapitalize="off" />
        </Field>
      ) : (
        <strong className="grow">{project || "Global"}</strong>
      )}
      <Field label="Depth">
        <input {...limit} name="depth" min={0} defaultValue={limits.depth} />
      </Field>
      <Field label="Concurrency">
        <input {...limit} name="concurrency" min={1} defaultValue={limits.concurrency} />
      </Field>
      <Failure error={mistake} />
      {mayChange && (
        <div className="actions">
          {project && (
            <button
              type="button"
              className="quiet"
              aria-busy={remove.busy}
              onClick={() => remove.start({ project, body: {} })}
            >
              Remove
            </button>
          )}
          <button aria-busy={save.busy}>Save</button>
        </div>
      )}
    </Form>
  );
}

function Ceilings(): ReactNode {
  const devices = useDevices().data?.items.filter((d) => d.status !== "revoked" && d.subagents) ?? [];
  return (
    <Section
      title="Device ceilings"
      about={
        <>
          Nothing on this page can exceed these. A device’s owner sets them under <code>subagents</code> in{" "}
          <code>~/.ax/config.yaml</code>.
        </>
      }
    >
      <ul className="list">
        {devices.length === 0 && <li className="muted">No device has connected yet.</li>}
        {devices.map(({ id, name, subagents }) => (
          <li key={id}>
            <strong className="grow">{name}</strong>
            <span className="muted number">
              Depth {subagents?.depth}, concurrency {subagents?.concurrency}
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
