import type { Lines } from "./lines";
import type { Stretch } from "./marks";

const isNarrow = /^[ -~]*$/;
// oxlint-disable-next-line no-misleading-character-class
const wide =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\p{Emoji_Presentation}\u{20000}-\u{3ffff}]/u;

/** Returns where each row of a line starts, as a terminal of that many columns would break it. */
function breaks(text: string, columns: number): number[] {
  const starts = [0];
  if (isNarrow.test(text)) {
    for (let at = columns; at < text.length; at += columns) starts.push(at);
    return starts;
  }
  let [at, column] = [0, 0];
  for (const character of text) {
    const width = (): number =>
      character === "\t" ? 8 - (column % 8) : character > "~" && wide.test(character) ? 2 : 1;
    if (column > 0 && column + width() > columns) {
      starts.push(at);
      column = 0;
    }
    column += width();
    at += character.length;
  }
  return starts;
}

/** Divides a log's lines into rows of one height. Without `columns`, each line is a row. */
export class Wrapping {
  /** The first row of each line that has been measured, and then the number of rows. */
  private readonly firstRows: number[] = [0];

  constructor(
    private readonly lines: Lines,
    private readonly columns?: number,
  ) {}

  /** Measures the lines that have come or grown since, and returns the number of rows. */
  count(): number {
    if (!this.columns) return this.lines.length;
    if (this.firstRows.length > 1) this.firstRows.pop();
    for (let line = this.firstRows.length - 1; line < this.lines.length; line++) {
      this.firstRows.push((this.firstRows[line] ?? 0) + breaks(this.lines.text(line), this.columns).length);
    }
    return this.firstRows.at(-1) ?? 0;
  }

  /** Returns the row that has a character of a line. */
  rowOf(line: number, offset: number): number {
    if (!this.columns) return line;
    return (
      (this.firstRows[line] ?? 0) + breaks(this.lines.text(line), this.columns).findLastIndex((at) => at <= offset)
    );
  }

  partAt(row: number): { line: number; stretch: Stretch } {
    if (!this.columns) return { line: row, stretch: [0, Infinity] };
    let [line, after] = [0, this.firstRows.length - 1];
    while (after - line > 1) {
      const middle = (line + after) >> 1;
      if ((this.firstRows[middle] ?? 0) <= row) line = middle;
      else after = middle;
    }
    const [from = 0, to = Infinity] = breaks(this.lines.text(line), this.columns).slice(
      row - (this.firstRows[line] ?? 0),
    );
    return { line, stretch: [from, to] };
  }
}
