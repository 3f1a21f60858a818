import { test as base, expect, type Browser, type BrowserContext, type Page } from "@playwright/test";
import { execFile, execSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { root } from "./build";
import { Model } from "./model";
import { configureNginx } from "./nginx";

export const phone = { width: 390, height: 844 };
export const tablet = { width: 820, height: 1180 };
export const desktop = { width: 1360, height: 860 };

export const workflow = (name: string, tasks: string, spec = ""): string =>
  `apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: ${name}}\nspec:\n  ${spec}\n  tasks:\n${tasks.replace(/^/gm, "    ")}\n`;

/** In Firefox, Playwright fills a field by setting its value, which React takes for its own doing. This has it notice. */
async function noticeFilling(page: Page): Promise<void> {
  if (page.context().browser()?.browserType().name() !== "firefox") return;
  await page.addInitScript(
    'addEventListener("input", (e) => e.isTrusted || e.target._valueTracker?.setValue("\\0"), true)',
  );
}

/** A real gateway and its devices, each with a home of its own. */
export class Crew {
  readonly model = new Model();
  readonly dir = mkdtempSync(join(tmpdir(), "axcrew-ui-"));
  url = "";
  /** Where the gateway itself listens. */
  private address = "127.0.0.1:0";
  /** The link that `axcrew up` printed. */
  link = "";
  private config = "";
  private gateway?: ChildProcess;
  private readonly guests: BrowserContext[] = [];
  private readonly processes: ChildProcess[] = [];

  /** With `proxied`, everything reaches the gateway over HTTPS, through nginx. */
  async start(proxied: boolean): Promise<void> {
    this.config = await this.model.start();
    await this.up();
    if (!proxied) return;
    const { url, args } = await configureNginx(this.dir, this.address);
    await this.serve("proxy", ["/usr/sbin/nginx", ...args], /start worker process/);
    await this.kill();
    await this.up("--url", url);
  }

  async up(...flags: string[]): Promise<void> {
    const [gateway, link] = await this.serve(
      "gateway",
      ["axcrew", "up", "--listen", this.address, ...flags],
      /http\S+signin\S+(?=\s)/,
    );
    [this.gateway, this.link, this.url] = [gateway, link, new URL(link).origin];
    if (this.address.endsWith(":0")) this.address = new URL(link).host;
  }

  async kill(): Promise<void> {
    if (this.gateway?.kill("SIGKILL")) await once(this.gateway, "exit");
  }

  async stop(): Promise<void> {
    for (const guest of this.guests) await guest.close();
    for (const process of this.processes.toReversed()) if (process.kill()) await once(process, "exit");
    this.model.stop();
    rmSync(this.dir, { recursive: true, force: true });
  }

  /** Pairs and connects a device, and returns its daemon. */
  async join(name: string, options: { code?: string; labels?: string[]; config?: string } = {}): Promise<ChildProcess> {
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
    return (await this.serve(name, ["ax", "crew", "connect", "--slots", "4"], /connected/))[0];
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
    await noticeFilling(page);
    await page.goto(await this.axcrew("dashboard"));
    await expect(page.getByRole("heading", { name: "Approvals" })).toBeVisible();
    await page.goto(`${this.url}/#/${place}`);
  }

  /** Invites a person, and returns a page of theirs, in a browser of their own. */
  async invite(browser: Browser, name: string, role: string, place = ""): Promise<Page> {
    const context = await browser.newContext();
    this.guests.push(context);
    const page = await context.newPage();
    await noticeFilling(page);
    await page.goto(`${this.url}/#/join/${await this.axcrew("invite", "--role", role)}`);
    await page.getByLabel("Your name").fill(name);
    await page.getByRole("button", { name: "Join" }).click();
    await expect(page.getByRole("heading", { name: "Approvals" })).toBeVisible();
    await page.goto(`${this.url}/#/${place}`);
    return page;
  }

  /** Returns the IDs of the approvals that wait, once there are that many. */
  async approvals(count: number): Promise<string[]> {
    let pending: Array<{ request_id: string }> = [];
    await expect
      .poll(async () => (pending = JSON.parse(await this.axcrew("get", "approvals", "-o", "json"))))
      .toHaveLength(count);
    return pending.map(({ request_id }) => request_id);
  }

  /** Makes a repository with one commit, and returns its path. */
  repository(files: Record<string, string>): string {
    for (const [name, text] of Object.entries(files)) this.write(`shop/${name}`, text);
    const cwd = join(this.dir, "shop");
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
    return {
      PATH: process.env.PATH,
      HOME: join(this.dir, machine),
      DBUS_SYSTEM_BUS_ADDRESS: noBus,
      SSL_CERT_FILE: join(this.dir, "proxy.crt"),
    };
  }

  private async run(machine: string, [program = "", ...args]: string[]): Promise<string> {
    return (await promisify(execFile)(join(root, "bin", program), args, { env: this.env(machine) })).stdout.trim();
  }

  /** Starts a program, and waits until it says that it is ready. */
  private serve(machine: string, [program = "", ...args]: string[], ready: RegExp): Promise<[ChildProcess, string]> {
    const child = spawn(resolve(root, "bin", program), args, {
      env: this.env(machine),
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.processes.push(child);
    let said = "";
    return new Promise((found, reject) => {
      child.on("exit", () => reject(new Error(`${program} ended: ${said}`)));
      child.stderr.on("data", (data) => {
        const match = ready.exec((said += data));
        if (match) found([child, match[0]]);
      });
    });
  }
}

/** Firefox reports a socket that a reload or the page has closed before it was open as if the page had thrown. */
const socketNotice = /establish a connection to the server at wss?:|The connection to wss?:\S+ was interrupted/;

/** Gives a test a crew, and fails it if the page throws or breaks its content security policy. */
export const test = base.extend<{ crew: Crew; proxied: boolean }>({
  proxied: [false, { option: true }],
  async crew({ context, proxied }, provide) {
    const faults: string[] = [];
    context.on("weberror", (e) => socketNotice.test(e.error().message) || faults.push(String(e.error().stack)));
    context.on("console", (line) => /Content Security Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    const crew = new Crew();
    try {
      await crew.start(proxied);
      await provide(crew);
    } finally {
      await crew.stop();
    }
    expect(faults).toEqual([]);
  },
});

const sizes = {
  desktop: { viewport: desktop },
  tablet: { viewport: tablet, hasTouch: true, proxied: true, ignoreHTTPSErrors: true },
  phone: { viewport: phone, hasTouch: true, proxied: true, ignoreHTTPSErrors: true },
};

/** Declares tests for a desktop, and for a tablet and a phone that come over HTTPS through a proxy. */
export function atEachSize(declare: (size: keyof typeof sizes) => void): void {
  for (const size of ["desktop", "tablet", "phone"] as const) {
    test.describe(`on a ${size} @long`, () => {
      test.use(sizes[size]);
      declare(size);
    });
  }
}
