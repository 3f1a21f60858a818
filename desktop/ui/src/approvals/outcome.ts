import type { Approval } from "../api/types";

export function outcome({
  status,
  kind,
  option_id,
  by,
}: Pick<Approval, "status" | "kind" | "option_id" | "by">): string {
  if (!by) return status === "expired" ? "Expired" : "Its task ended first, or runs again";
  if (status === "revised") return `Changes requested by ${by.name}`;
  if (kind === "question") return `${status === "allowed" ? "Answered" : "Declined"} by ${by.name}`;
  if (option_id === "allow_session") return `Allowed for the task by ${by.name}`;
  return `${status === "allowed" ? "Allowed" : "Denied"} by ${by.name}`;
}
