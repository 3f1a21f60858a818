import { parseDiff, replacement, type FileDiff } from "../diff/files";
import { fieldsOf, type Call, type Fields } from "./transcript";

const listOf = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fieldsOf) : []);

const textIn = (fields: Fields, names: string[]): string | undefined =>
  names.map((name) => fields[name]).find((value) => typeof value === "string");

// The names that ACP's diffs, the built-in tools, and Claude Code's, Gemini's and opencode's give to an edit's parts.
const pathNames = ["path", "file_path", "filePath"];
const oldNames = ["oldText", "old", "old_string", "oldString"];
const newNames = ["newText", "new", "new_string", "newString", "content"];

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
    if (path && edit.delete === true) return [{ ...replacement(path, "", ""), status: "deleted" }];
    return path && after !== undefined ? [replacement(path, textIn(edit, oldNames) ?? "", after)] : [];
  });
  return { files, numbered: false };
}
