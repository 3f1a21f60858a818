import dockerfile from "highlight.js/lib/languages/dockerfile";
import { common, createLowlight } from "lowlight";

export interface Token {
  text: string;
  className?: string;
}

const lowlight = createLowlight({ ...common, dockerfile });

/** Past this many characters in a line, text is likely to be generated, and slow to colour. */
const maxLine = 1000;

type Tree = ReturnType<typeof lowlight.highlight>["children"];

/** Returns each line's tokens. `name` is a language's, or a file's. */
export function highlight(name: string, lines: string[]): Token[][] {
  const language = name.toLowerCase().split(/[./]/).at(-1) ?? "";
  if (!lowlight.registered(language) || lines.some((line) => line.length > maxLine)) {
    return lines.map((text) => [{ text }]);
  }
  const coloured: Token[][] = [[]];
  function walk(nodes: Tree, className?: string): void {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className ?? []].flat().join(" "));
      if (node.type !== "text") continue;
      node.value.split("\n").forEach((text, i) => {
        if (i > 0) coloured.push([]);
        if (text) coloured.at(-1)?.push({ text, className });
      });
    }
  }
  walk(lowlight.highlight(language, lines.join("\n")).children);
  return coloured;
}
