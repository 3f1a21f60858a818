export interface Style {
  /** A colour is one of the theme's 16, or else written as CSS. */
  color?: number | string;
  background?: number | string;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
}

export interface Span {
  text: string;
  style: Style;
}

// A control sequence, an operating system command, or any other escape. Only the first kind, ending in m, has an effect.
// oxlint-disable-next-line no-control-regex
const escapes = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;

export const plain = (line: string): string => line.replace(escapes, "");

/** Splits a line that begins in `style`. */
export function spans(line: string, style: Style): Span[] {
  const found: Span[] = [];
  let at = 0;
  for (const match of line.matchAll(escapes)) {
    found.push({ text: line.slice(at, match.index), style });
    at = match.index + match[0].length;
    if (match[2] === "m") style = after(style, match[1] ?? "");
  }
  found.push({ text: line.slice(at), style });
  return found;
}

/** Reports whether the style in which a line ends is sure not to depend on the one in which it begins. */
export const resets = (line: string): boolean => line.includes("\x1b[0m") || line.includes("\x1b[m");

/** Returns the style in which a line ends. Every line of a log may pass through here, so it makes no spans. */
export function styleAtEnd(line: string, style: Style): Style {
  for (let match; (match = escapes.exec(line));) if (match[2] === "m") style = after(style, match[1] ?? "");
  return style;
}

// A log repeats a few styles a great many times, so each is made once, and each step from it worked out once.
const maxKnown = 1000;
const known = new Map<string, Style>();
const steps = new WeakMap<Style, Map<string, Style>>();

function after(style: Style, codes: string): Style {
  const from = steps.get(style) ?? new Map<string, Style>();
  let next = from.get(codes);
  if (next) return next;
  next = restyle(style, codes.split(";").map(Number));
  const name = JSON.stringify(next);
  next = known.get(name) ?? next;
  if (known.size < maxKnown) known.set(name, next);
  steps.set(style, from.set(codes, next));
  return next;
}

const switches: Record<number, Style> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  39: { color: undefined },
  49: { background: undefined },
};

function restyle(from: Style, codes: number[]): Style {
  let style = { ...from };
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const [tens, ones] = [Math.floor(code / 10), code % 10];
    const part = tens === 3 || tens === 9 ? "color" : "background";
    if (code === 0) style = {};
    else if (code === 38 || code === 48)
      style[part] = codes.shift() === 5 ? indexed(codes.shift() ?? 0) : rgb(codes.splice(0, 3));
    else if ([3, 4, 9, 10].includes(tens) && ones < 8) style[part] = tens > 4 ? ones + 8 : ones;
    else Object.assign(style, switches[code]);
  }
  return style;
}

const rgb = (levels: number[]): string => `rgb(${levels.join(" ")})`;

/** Returns one of xterm's 256 colours. */
function indexed(n: number): number | string {
  if (n < 16) return n;
  if (n >= 232) return rgb(Array<number>(3).fill(8 + 10 * (n - 232)));
  return rgb([36, 6, 1].map((place) => Math.floor((n - 16) / place) % 6).map((level) => level && 55 + 40 * level));
}
