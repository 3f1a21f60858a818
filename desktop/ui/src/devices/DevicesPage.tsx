import { MonitorSmartphone, Plus, ShieldAlert, ShieldCheck, ShieldHalf } from "lucide-react";
import type { ReactNode } from "react";
import { useAction } from "../api/actions";
import { useDevices, useMay } from "../api/queries";
import type { Device } from "../api/types";
import { bytes, count } from "../format";
import { Confirm, Opener } from "../parts/Dialog";
import { Empty, Loaded, Page } from "../parts/Page";
import { Badge } from "../parts/Status";
import { When } from "../parts/Time";
import { Pair } from "./Pair";

export function DevicesPage(): ReactNode {
  const devices = useDevices();
  const mayAdminister = useMay("administer");
  const online = devices.data?.items.filter((d) => d.status === "online").length;
  const pair = (
    <Opener
      className="primary"
      label={
        <>
          <Plus />
          Pair a device
        </>
      }
      title="Pair a device"
    >
      {(close) => <Pair onDone={close} />}
    </Opener>
  );
  return (
    <Page
      title="Devices"
      aside={online !== undefined && <span className="muted">{online} online</span>}
      actions={mayAdminister && pair}
    >
      <Loaded query={devices}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={MonitorSmartphone} title="No devices yet">
              <p>
                A device is a laptop or server that runs tasks.{" "}
                {mayAdminister ? "Choose Pair a device" : "Ask an admin to pair one"}, or start the gateway with{" "}
                <code>axcrew up --local</code> to use its own machine.
              </p>
            </Empty>
          ) : (
            <table className="devices">
              <thead>
                <tr>
                  <th>Device</th>
                  <th>Status</th>
                  <th>Load</th>
                  <th>Sandbox</th>
                  <th>Labels</th>
                  {mayAdminister && (
                    <th>
                      <span className="unseen">Actions</span>
                    </th>
                  )}
                </tr>
              </thead>
              <tbody>
                {items
                  .toSorted((a, b) => Number(a.status === "revoked") - Number(b.status === "revoked"))
                  .map((d) => (
                    <Row key={d.id} device={d} mayAdminister={mayAdminister} />
                  ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ device, mayAdminister }: { device: Device; mayAdminister: boolean }): ReactNode {
  const { name: _, os, arch, ...labels } = device.labels;
  const { milli_cpu, memory } = device.capacity ?? {};
  const size = [os && `${os}/${arch}`, milli_cpu && count(milli_cpu / 1000, "core"), memory && bytes(memory)];
  return (
    <tr>
      <td>
        <strong>{device.name}</strong>
        <small>{size.filter(Boolean).join(" · ") || "Has not connected yet"}</small>
      </td>
      <td>
        <span className="tags">
          <Badge state={device.status} />
          {device.draining && device.status !== "draining" && device.status !== "revoked" && <Badge state="draining" />}
        </span>
        {device.status === "unreachable" && device.last_seen && (
          <small>
            Last seen <When time={device.last_seen} />
          </small>
        )}
        {device.status === "outdated" && <small>Upgrade ax there. It stays paired, and keeps its work.</small>}
        {device.lacks && <small>Upgrade ax there for tasks with {device.lacks.join(", ")}</small>}
        {device.paused && <small>Paused: {device.paused}</small>}
      </td>
      <td>
        <span className="progress" title="Tasks running, of its slots">
          <span className="meter">
            <i className="busy" style={{ width: `${(100 * device.running) / (device.slots || 1)}%` }} />
          </span>
          <span className="number muted">
            {device.running}/{device.slots}
          </span>
        </span>
      </td>
      <td>{device.sandbox && <Sandbox device={device} />}</td>
      <td>
        <span className="tags">
          {Object.entries(labels).map(([key, value]) => (
            <span key={key} className="tag">
              {key}={value}
            </span>
          ))}
          {device.models && (
            <span className="tag" title="Its default model">
              {device.models[0]}
            </span>
          )}
        </span>
      </td>
      {mayAdminister && <td>{device.status !== "revoked" && <Controls device={device} />}</td>}
    </tr>
  );
}

function Sandbox({ device: { sandbox, network, unsandboxed } }: { device: Device }): ReactNode {
  const [Icon, tone] =
    sandbox === "none" ? [ShieldAlert, "warn"] : network ? [ShieldCheck, "good"] : [ShieldHalf, "good"];
  return (
    <>
      <span className="beside">
        <Icon className={tone} />
        {sandbox}
      </span>
      {sandbox !== "none" && !network && <small>Only tasks without network</small>}
      {unsandboxed && <small>Allows unconfined tasks</small>}
    </>
  );
}

function Controls({ device: { id, name, draining } }: { device: Device }): ReactNode {
  const drain = useAction(
    draining ? "POST /api/devices/{device}/undrain" : "POST /api/devices/{device}/drain",
    "GET /api/devices",
  );
  const revoke = useAction("POST /api/devices/{device}/revoke", "GET /api/devices");
  return (
    <div className="actions">
      <button
        className="quiet"
        title={draining ? "Give it work again" : "Let it finish its tasks, and give it no more"}
        aria-busy={drain.busy}
        onClick={() => drain.start({ device: id })}
      >
        {draining ? "Resume" : "Drain"}
      </button>
      <Confirm
        verb="Revoke"
        className="quiet"
        question={`Revoke ${name}?`}
        busy={revoke.busy}
        onConfirm={() => revoke.start({ device: id })}
      >
        It is cut off at once, and loses the tasks that it is running. To come back, it must be paired again.
      </Confirm>
    </div>
  );
}
