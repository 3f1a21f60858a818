import type { Resource, Usage } from "./api/types";

export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const fullName = ({ metadata: { atespace, name } }: Resource): string =>
  atespace === "default" ? name : `${atespace}/${name}`;

/** Writes milliseconds in at most two units. */
export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)}ms`;
  if (seconds < 10) return `${Math.floor(ms / 100) / 10}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
] as const;

/** Writes how many milliseconds away a time is, which is known to be `ahead` or not. */
export function relative(away: number, ahead: boolean): string {
  const distance = ahead ? away : -away;
  const unit = units.find(([, size]) => distance >= size);
  if (!unit) return ahead ? "in under a minute" : "just now";
  const amount = `${Math.round(distance / unit[1])}${unit[0]}`;
  return ahead ? `in ${amount}` : `${amount} ago`;
}

/** Writes a time by the reader's clock, with its day unless that is today. */
export function clock(time: string): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}

/** Rewords what the gateway says for a browser: with local times, no IDs of approvals or tokens, and no commands where there is a page. */
export function forBrowser(said: string): string {
  return said
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, clock)
    .replace(/ req_\w+(?=:)| \(tok_\w+\)/g, "")
    .replace("see axcrew invite", "an admin can pair one, under Devices")
    .replace(/[^.]* with: axcrew (get|describe|wait) .*/, "")
    .replace("Use axcrew approve or axcrew deny.", "Allow it, or deny it.");
}

export function bytes(n: number): string {
  const power = Math.min(Math.floor(Math.log2(n || 1) / 10), 4);
  return `${Number((n / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const compact: (n: number) => string = new Intl.NumberFormat("en", { notation: "compact" }).format;

export const dollars = (usd: number): string =>
  usd > 0 && usd < 0.005 ? "<$0.01" : usd.toLocaleString("en", { style: "currency", currency: "USD" });

export const tokensOf = ({ input_tokens = 0, output_tokens = 0 }: Usage): number => input_tokens + output_tokens;

/** An outside agent may report a cost and no tokens, and a model without a price tokens alone. */
export function spent(usage: Usage): string {
  const tokens = tokensOf(usage);
  return [usage.usd && dollars(usage.usd), tokens && `${compact(tokens)} tokens`].filter(Boolean).join(" · ");
}
