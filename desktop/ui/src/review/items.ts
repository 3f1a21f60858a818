// A change is drawn as one long list of items, of which only those in view exist.
import { hasHeading } from "../diff/DiffBlock";
import { blocksOf, type Block } from "../diff/rows";
import { oncePerFile, type ReviewedFile } from "./versions";

/** A file has a head, which stays in view, and a gap after it. An open one has a foreword and its blocks between those. */
export interface Item {
  key: string;
  /** Its file's place in the list. */
  file: number;
  part: "head" | "foreword" | "gap" | Block;
  /** In pixels. Only for a head and a gap is it exact. */
  height: number;
}

const headHeight = 40;
const lineHeight = 20;

const blocks = {
  split: oncePerFile((file) => blocksOf(file, true)),
  unified: oncePerFile((file) => blocksOf(file, false)),
};

/** Returns the items, and the place among them of each file's head, followed by their number. */
export function itemsOf(
  files: ReviewedFile[],
  view: keyof typeof blocks,
  isOpen: (file: ReviewedFile) => boolean,
): { items: Item[]; heads: number[] } {
  const items: Item[] = [];
  const heads = files.map((file, i) => {
    const head = items.length;
    const add = (name: string, part: Item["part"], height: number): number =>
      items.push({ key: `${name} ${file.id}`, file: i, part, height });
    add("head", "head", headHeight);
    if (isOpen(file)) {
      add("foreword", "foreword", 0);
      blocks[view](file).forEach((block, n) =>
        add(view + n, block, (block.rows.length + Number(block.opens && hasHeading(block.hunk))) * lineHeight),
      );
    }
    add("gap", "gap", 12);
    return head;
  });
  return { items, heads: [...heads, items.length] };
}

/** Returns how many columns a file's longest line takes. */
export const columnsOf = oncePerFile((file) => {
  let widest = 0;
  for (const { lines } of file.hunks) {
    for (const { text } of lines) widest = Math.max(widest, text.replace(/\t/g, "    ").length);
  }
  return widest;
});
