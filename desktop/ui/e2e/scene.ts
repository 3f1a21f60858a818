import { expect } from "@playwright/test";
import { workflow, type Crew } from "./crew";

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

const before =
  "func TestLoginRetry(t *testing.T) {\n\ts := start(t)\n\ttime.Sleep(50 * time.Millisecond)\n\tlogin(t, s)\n}\n";

/** Gives a crew devices, and runs in every state. It returns the IDs of the most telling ones. */
export async function stage(crew: Crew): Promise<Record<"waiting" | "gated" | "failed", string>> {
  crew.model.scripts = {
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
  await crew.axcrew("wait", await crew.submit(workflow("docs", "- {name: build, run: echo ok}")));
  const failed = await crew.submit(workflow("nightly", nightly));
  const pending = async (): Promise<Array<{ request_id: string }>> =>
    JSON.parse(await crew.axcrew("get", "approvals", "-o", "json"));
  for (const answer of [["approve"], ["deny", "--reason", "Not before the audit"]]) {
    await crew.submit(
      workflow("rotate-keys", "- {name: rotate, approval: 'Rotate the staging keys?', run: echo rotated}"),
    );
    await crew.axcrew(...answer, (await pending())[0]?.request_id ?? "");
  }
  const repository = crew.repository({ "auth/login_test.go": before, VERSION: "1.8.1\n" });
  const waiting = await crew.submit(workflow("fix-flaky-login", fix), "--repo", repository);
  await expect.poll(pending).toHaveLength(1);
  const gated = await crew.submit(workflow("deploy", deploy), "--repo", repository);
  await expect.poll(pending).toHaveLength(2);
  await crew.submit(workflow("upgrade-driver", "- {name: agent, prompt: upgrade the database driver}"));
  await expect.poll(pending).toHaveLength(3);
  await expect(crew.axcrew("wait", failed)).rejects.toThrow();
  return { waiting, gated, failed };
}
