import { test as base, expect, type Page } from "@playwright/test";
import { execFile, execSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { root } from "./build";
import { Model } from "./model";

export const phone = { width: 390, height: 844 };

export const workflow = (name: string, tasks: string, spec = ""): string =>
  `apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: ${name}}\nspec:\n  ${spec}\n  tasks:\n${tasks.replace(/^/gm, "    ")}\n`;

/** A real gateway and its devices, each with a home of its own. */
export class Crew {
  readonly model = new Model();
  readonly dir = mkdtempSync(join(tmpdir(), "axcrew-ui-"));
  url = "http://127.0.0.1:0";
  /** The link that `axcrew up` printed. */
  link = "";
  private config = "";
  private gateway?: ChildProcess;
  private readonly processes: ChildProcess[] = [];

  async start(): Promise<void> {
    this.config = await this.model.start();
    await this.up();
  }

  async up(...flags: string[]): Promise<void> {
    const [gateway, link] = await this.serve(
      "gateway",
      ["axcrew", "up", "--listen", new URL(this.url).host, ...flags],
      /http\S+signin\S+(?=\s)/,
    );
    [this.gateway, this.link, this.url] = [gateway, link, new URL(link).origin];
  }

  async kill(): Promise<void> {
    if (this.gateway?.kill("SIGKILL")) await once(this.gateway, "exit");
  }

  async stop(): Promise<void> {
    for (const process of this.processes.toReversed()) if (process.kill()) await once(process, "exit");
    this.model.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Pairs and connects a device. */
  async join(name: string, options: { code?: string; labels?: string[]; config?: string } = {}): Promise<void> {
    this.write(`${name}/.ax/config.yaml`, this.config + (options.config ?? ""));
    const labels = options.labels?.flatMap((label) => ["--label", label]) ?? [];
    await this.run(name, [
      "ax",
      "crew",
      "pair",
      options.code ?? (await this.axcrew("invite")),
      "--name",
      name,
      ...labels,
    ]);
    await this.serve(name, ["ax", "crew", "connect", "--slots", "4"], /connected/);
  }

  axcrew(...args: string[]): Promise<string> {
    return this.run("gateway", ["axcrew", ...args]);
  }

  /** Starts a run, and returns its ID. */
  submit(file: string, ...flags: string[]): Promise<string> {
    return this.axcrew("run", "--detach", this.write("workflow.yaml", file), ...flags);
  }

  /** Signs a page in as the admin, and goes to one of the dashboard's pages. */
  async open(page: Page, place = ""): Promise<void> {
    await page.goto(await this.axcrew("dashboard"));
    await expect(page.getByRole("heading", { name: "Approvals" })).toBeVisible();
    await page.goto(`${this.url}/#/${place}`);
  }

  /** Makes a repository with one commit, and returns its path. */
  repository(files: Record<string, string>): string {
    for (const [name, text] of Object.entries(files)) this.write(`repository/${name}`, text);
    const cwd = join(this.dir, "repository");
    execSync("git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start", {
      cwd,
      env: this.env("gateway"),
    });
    return cwd;
  }

  write(name: string, text: string): string {
    const path = join(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  private env(machine: string): NodeJS.ProcessEnv {
    const noBus = `unix:path=${join(this.dir, "no-bus")}`; // so that no test keeps the real machine awake
    return { PATH: process.env.PATH, HOME: join(this.dir, machine), DBUS_SYSTEM_BUS_ADDRESS: noBus };
  }

  private async run(machine: string, [program = "", ...args]: string[]): Promise<string> {
    return (await promisify(execFile)(join(root, "bin", program), args, { env: this.env(machine) })).stdout.trim();
  }

  /** Starts a program, and waits until it says that it is ready. */
  private serve(machine: string, [program = "", ...args]: string[], ready: RegExp): Promise<[ChildProcess, string]> {
    const child = spawn(join(root, "bin", program), args, {
      env: this.env(machine),
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.processes.push(child);
    let said = "";
    return new Promise((resolve, reject) => {
      child.on("exit", () => reject(new Error(`${program} ended: ${said}`)));
      child.stderr.on("data", (data) => {
        const match = ready.exec((said += data));
        if (match) resolve([child, match[0]]);
      });
    });
  }
}

/** Gives a test a crew, and fails it if the page throws or breaks its content security policy. */
export const test = base.extend<{ crew: Crew }>({
  async crew({ context }, provide) {
    const faults: string[] = [];
    context.on("weberror", (e) => faults.push(String(e.error().stack)));
    context.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    const crew = new Crew();
    try {
      await crew.start();
      await provide(crew);
    } finally {
      await crew.stop();
    }
    expect(faults).toEqual([]);
  },
});
