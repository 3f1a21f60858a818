import { parseDiff, replacement, type FileDiff } from "../diff/files";
import { fieldsOf, type Call, type Fields } from "./transcript";

/** A model may write any value as JSON in a string, which the built-in agent takes for that value. */
function unquoted(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** One item may have no list around it. */
const listOf = (value: unknown): Fields[] => [unquoted(value) ?? []].flat().map((item) => fieldsOf(unquoted(item)));

const textIn = (fields: Fields, names: string[]): string | undefined =>
  names.map((name) => fields[name]).find((value) => typeof value === "string");

// The names that ACP's diffs, the built-in tools, and Claude Code's, Gemini's and opencode's give to an edit's parts.
// A call is reported as the model wrote it, so they include all that agentd/internal/agent/tool/mend.go takes.
const pathNames = ["path", "file_path", "filePath", "file"];
const oldNames = ["oldText", "old", "old_string", "oldString", "old_str"];
const newNames = ["newText", "new", "new_string", "newString", "new_str", "content"];

/** Returns what a call changes in files. Only a diff that a person was shown says on which lines. */
export function editsOf({ ask, sort, input, diffs }: Pick<Call, "ask" | "sort" | "input" | "diffs">): {
  files: FileDiff[];
  numbered: boolean;
} {
  if (ask?.diff) return { files: parseDiff(ask.diff), numbered: true };
  const given = fieldsOf(input);
  const told = listOf(diffs);
  const asked = sort === "edit" ? [given, ...listOf(given.edits)] : [];
  const files = (told.length > 0 ? told : asked).flatMap((edit): FileDiff[] => {
    const [path, after] = [textIn(edit, pathNames) ?? textIn(given, pathNames), textIn(edit, newNames)];
    if (path && unquoted(edit.delete) === true) return [{ ...replacement(path, "", ""), status: "deleted" }];
    return path && after !== undefined ? [replacement(path, textIn(edit, oldNames) ?? "", after)] : [];
  });
  return { files, numbered: false };
}
