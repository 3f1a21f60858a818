import type { ReactNode } from "react";
import { useDevices } from "../api/queries";
import type { Device } from "../api/types";
import { Loaded, Page, Section } from "../parts/Page";
import { link } from "../router";
import { fullNames } from "./models";

export function PluginsPage(): ReactNode {
  const agents = (
    <a className="button" href={link("plugins", "agents")}>
      Subagent limits
    </a>
  );
  return (
    <Page title="Plugins" layout="narrow">
      <Section title="Agents" about="How far an agent may hand its work to subagents." actions={agents} />
      <Section
        title="Models, skills and MCP servers"
        about={
          <>
            What an agent can use on each device. A device’s owner sets them up in <code>~/.ax</code>, and a repository
            or Workspace can bring more skills and servers.
          </>
        }
      >
        <Loaded query={useDevices()}>
          {({ items }) => {
            const devices = items.filter((d) => d.status !== "revoked" && d.sandbox);
            return (
              <ul className="list">
                {devices.length === 0 && <li className="muted">No device has connected yet.</li>}
                {devices.map((device) => (
                  <Offered key={device.id} device={device} />
                ))}
              </ul>
            );
          }}
        </Loaded>
      </Section>
    </Page>
  );
}

function Offered({ device: { name, models = [], skills, mcp_servers } }: { device: Device }): ReactNode {
  return (
    <li className="offered">
      <strong>{name}</strong>
      <dl>
        <Names term="Models" names={fullNames(models)} />
        <Names term="Skills" names={skills} />
        <Names term="MCP servers" names={mcp_servers} />
      </dl>
    </li>
  );
}

function Names({ term, names = [] }: { term: string; names?: string[] }): ReactNode {
  return (
    <>
      <dt>{term}</dt>
      <dd className="tags">
        {names.length === 0 && <span className="muted">None</span>}
        {names.map((name) => (
          <span key={name} className="tag">
            {name}
          </span>
        ))}
      </dd>
    </>
  );
}
