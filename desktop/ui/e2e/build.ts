import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const root: string = join(import.meta.dirname, "../../..");

/** Builds the programs under test, with the bundle that is in dist. */
export default function build(): void {
  execFileSync("go", ["build", "-o", "bin/", "./crewd/cmd/axcrew", "./agentd/cmd/ax"], { cwd: root, stdio: "inherit" });
}
