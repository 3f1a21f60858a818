import type { ReactNode } from "react";
import type { Role } from "../api/types";
import { Field, Select, type Option } from "../parts/Form";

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
  const described = Object.entries(roles).map(([name, may]): Option => [name, `${name}: ${may}`]);
  return (
    <>
      <Field label="Role">
        <Select name="role" options={described} defaultValue={usual} />
      </Field>
      <Field label="Expires in">
        <Select name="ttl" options={Object.entries(lifetimes)} />
      </Field>
    </>
  );
}
