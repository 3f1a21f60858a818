import type { ReactNode } from "react";
import type { Role } from "../api/types";
import { Field } from "../parts/Form";

/** No event tells subscribers of tokens and invitations, so their lists are read again this often. */
export const polled = { refetchInterval: 2000 };

const roles = {
  viewer: "reads everything",
  approver: "also answers approvals",
  operator: "also starts and controls runs",
  admin: "also manages devices and access",
  ci: "reads, starts runs, and cancels its own",
} satisfies Partial<Record<Role, string>>;

export type Granted = keyof typeof roles;

export function Grant({ usual, lifetimes }: { usual: Granted; lifetimes: Record<string, string> }): ReactNode {
  return (
    <>
      <Field label="Role">
        <select name="role" defaultValue={usual}>
          {Object.entries(roles).map(([name, may]) => (
            <option key={name} value={name}>
              {name}: {may}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Expires in">
        <select name="ttl">
          {Object.entries(lifetimes).map(([ttl, name]) => (
            <option key={ttl} value={ttl}>
              {name}
            </option>
          ))}
        </select>
      </Field>
    </>
  );
}
