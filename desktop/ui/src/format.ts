import type { Usage } from "./api/types";

export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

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

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const unit = units.find(([, size]) => Math.abs(ahead) >= size);
  if (!unit) return ahead > 5000 ? "in under a minute" : "just now";
  const amount = `${Math.round(Math.abs(ahead) / unit[1])}${unit[0]}`;
  return ahead > 0 ? `in ${amount}` : `${amount} ago`;
}

export function bytes(n: number): string {
  const power = Math.min(Math.floor(Math.log2(n || 1) / 10), 4);
  return `${Number((n / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const compact: (n: number) => string = new Intl.NumberFormat("en", { notation: "compact" }).format;

export function spent({ input_tokens = 0, output_tokens = 0, usd }: Usage): string {
  return `${compact(input_tokens + output_tokens)} tokens${usd ? ` · $${usd.toFixed(2)}` : ""}`;
}
