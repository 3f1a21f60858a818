import { expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./build";
import { workflow, type Crew } from "./crew";
import { serveForge } from "./forge";
import { lockOut, lockOutPrompt, lockOutTasks, shop, tries } from "./shop";

const fix = `- {name: reproduce, run: "sleep 1; echo 'FAIL TestLoginRetry (2 of 50 runs)'"}
- {name: fix, needs: [reproduce], prompt: Fix the flaky login test, device: {name: build-01}, permissions: {shell: ask}}
- {name: audit, needs: [reproduce], prompt: Look for other tests that sleep, device: {name: studio}}
- {name: lint, needs: [reproduce], run: sleep 1}
- {name: test, needs: [fix, audit], matrix: {suite: [unit, race, e2e]}, run: "true"}
- {name: release, needs: [test, lint], approval: "Publish this fix?", run: "true"}`;

const nightly = String.raw`- {name: build, run: "echo built"}
- name: test
  needs: [build]
  retries: 1
  run: |
    for p in api auth billing mail search; do printf '\033[32mok\033[0m    example.com/shop/%s\t0.2s\n' $p; done
    printf '\033[1;31m--- FAIL: TestExport\033[0m\n    export_test.go:41: got 2 rows, want 3\n'
    exit 1
- {name: report, needs: [test], run: "true"}`;

const deploy = `- {name: build, run: "echo 1.8.2 > VERSION; tar cf shop.tar auth", artifacts: [shop.tar, VERSION]}
- name: deploy
  needs: [build]
  approval: Deploy 1.8.2 to production?
  env: {REGION: eu-west}
  run: |
    ./scripts/migrate.sh --region "$REGION"
    ./scripts/rollout.sh --canary 10`;

const long = "integration-tests-against-the-staging-cluster";

const matrix = `- {name: prepare, run: "true"}
- name: ${long}
  needs: [prepare]
  matrix: {db: [pg, my, lite], n: [1, 2, 3, 4, 5, 6, 7, 8]}
  command: [test, "\${{ matrix.db }}\${{ matrix.n }}", "!=", my7]
- {name: docs, needs: [prepare], matrix: {lang: [en, de, ja]}}
- {name: publish, needs: [docs], approval: Publish the manual?}
- {name: report, needs: [${long}, publish]}`;

export const startMatrix = (crew: Crew): Promise<string> =>
  crew.submit(
    workflow(
      "compatibility",
      matrix,
      "title: Check every supported database against every shard of the staging cluster before the release",
    ),
  );

export const startLockOut = (crew: Crew, repository: string): Promise<string> =>
  crew.submit(workflow("feature", lockOutTasks, "title: Lock accounts after wrong passwords"), "--repo", repository);

export const startTries = (crew: Crew, repository: string): Promise<string> =>
  crew.submit(
    readFileSync(join(root, "docs/examples/best-of-three.yaml"), "utf8"),
    "--repo",
    repository,
    "--param",
    "goal=Stop the login test from racing",
    "--param",
    "test=sh test.sh",
  );

const automation = (repo: string): string => `${workflow("upgrade-dependencies", "- {name: join}")}
---
${workflow("old-report", "- {name: join}")}
---
{apiVersion: ax.io/v1alpha1, kind: Schedule, metadata: {name: weekly-upgrade}, spec: {cron: "30 2 * * 1", timeZone: Europe/Berlin, workflow: upgrade-dependencies}}
---
{apiVersion: ax.io/v1alpha1, kind: Schedule, metadata: {name: report}, spec: {cron: "0 0 29 2 *", workflow: old-report}}
---
{apiVersion: ax.io/v1alpha1, kind: Trigger, metadata: {name: shop}, spec: {repo: "${repo}", forge: github, on: push, branches: main, workflow: upgrade-dependencies, poll: 1s}}
---
{apiVersion: ax.io/v1alpha1, kind: Trigger, metadata: {name: storefront}, spec: {repo: "${repo}-storefront-and-its-design-system", forge: github, on: [push, pull_request], workflow: upgrade-dependencies}}`;

/** Gives a crew Schedules and Triggers, sound and not. */
export async function automate(crew: Crew): Promise<void> {
  const forge = await serveForge();
  await crew.axcrew("apply", "-f", crew.write("automation.yaml", automation(forge.repo)));
  await crew.axcrew("schedule", "run", "weekly-upgrade");
  await crew.axcrew("delete", "workflow", "old-report");
  await forge.connect(crew, "shop");
  forge.branches.push("dependabot/npm_and_yarn/storefront/packages/checkout/typescript-5.9.3", "main");
}

type Staged = Record<"waiting" | "gated" | "failed" | "reviewed" | "best" | "wide", string>;

/** Gives a crew devices, and runs in every state. It returns the IDs of the most telling ones. */
export async function stage(crew: Crew): Promise<Staged> {
  crew.model.scripts = {
    ...tries,
    [lockOutPrompt]: lockOut,
    "flaky login": [
      { call: ["filesystem", { operation: "read", path: "auth/login_test.go" }] },
      {
        thought: "The test sleeps for 50 ms and hopes that the server is up by then. On a busy machine it is not.",
        text: "The test races the server’s start-up. I’ll wait for its ready signal instead of sleeping.",
        call: [
          "patch",
          { edits: [{ path: "auth/login_test.go", old: "time.Sleep(50 * time.Millisecond)", new: "<-s.Ready()" }] },
        ],
      },
      {
        text: "Now I’ll run it 200 times, to be sure that the flake is gone.",
        call: ["shell", { command: "go test -race -count=200 -run TestLoginRetry ./auth" }],
      },
    ],
    upgrade: [
      {
        call: [
          "ask_user",
          {
            question: "The new driver drops PostgreSQL 13. Should I keep supporting it?",
            options: ["Keep it", "Drop it"],
          },
        ],
      },
    ],
  };
  await crew.join("build-01", { labels: ["pool=ci", "gpu=yes"] });
  await crew.join("studio", { labels: ["team=web"] });
  await crew.join("macbook-pro-of-the-release-manager.office.example.com", {
    labels: ["location=berlin-third-floor", "xcode=16.2"],
  });
  await crew.axcrew("wait", await crew.submit(workflow("docs", "- {name: build, run: echo ok}")));
  const failed = await crew.submit(workflow("nightly", nightly));
  for (const answer of [["approve"], ["deny", "--reason", "Not before the audit"]]) {
    await crew.submit(
      workflow("rotate-keys", "- {name: rotate, approval: 'Rotate the staging keys?', run: echo rotated}"),
    );
    await crew.axcrew(...answer, ...(await crew.approvals(1)));
  }
  const repository = crew.repository(shop);
  const best = await startTries(crew, repository);
  await crew.axcrew("wait", best);
  const reviewed = await startLockOut(crew, repository);
  await crew.axcrew("reply", "--detach", ...(await crew.approvals(1)), "Five is too many. Make it three.");
  await crew.approvals(1);
  const waiting = await crew.submit(workflow("fix-flaky-login", fix), "--repo", repository);
  await crew.approvals(2);
  const gated = await crew.submit(workflow("deploy", deploy), "--repo", repository);
  await crew.approvals(3);
  await crew.submit(workflow("upgrade-driver", "- {name: agent, prompt: upgrade the database driver}"));
  await crew.approvals(4);
  const wide = await startMatrix(crew);
  await crew.approvals(5);
  await expect(crew.axcrew("wait", failed)).rejects.toThrow();
  return { waiting, gated, failed, reviewed, best, wide };
}
