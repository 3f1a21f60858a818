import { workflow, type Crew } from "./crew";

/** Runs `size` tasks, of which `print` prints 200,000 coloured lines, and returns the run's ID. */
export async function largeRun(crew: Crew, size = 10_000): Promise<string> {
  const print = String.raw`seq 200000 | sed 's/.*/\x1b[32mok\x1b[0m  example.com\/shop\/package-& 0.42s coverage: 81.5% of statements/'`;
  const tasks = Array.from(
    { length: size - 1 },
    (_, i) => `- {name: t${i}, needs: [${i < 1000 ? "print" : `t${i - 1000}`}]}`,
  );
  const run = await crew.submit(
    workflow("large", `- {name: print, run: ${JSON.stringify(print)}}\n${tasks.join("\n")}`),
  );
  await crew.axcrew("wait", run);
  return run;
}

/** Starts a run whose gate covers 500 files, each with 25 lines removed and 75 added, and returns its ID. */
export async function largeChange(crew: Crew): Promise<string> {
  const source = (n: number): string =>
    Array.from(
      { length: 25 },
      (_, i) =>
        `// Step${i} handles one request of service ${n}.\nfunc Step${i}(ctx context.Context, name string) error {\n\treturn call(ctx, name, ${i})\n}\n\n`,
    ).join("");
  const files = Array.from({ length: 500 }, (_, i) => [`pkg${Math.floor(i / 10) + 10}/file${i + 100}.go`, source(i)]);
  const edit = String.raw`sed -i 's/^\treturn call(\(.*\))/\tlog.Printf("calling %q", name)\n\tdefer trace(ctx)()\n\treturn retry(\1)/' */*.go`;
  const tasks = `- {name: edit, run: ${JSON.stringify(edit)}}\n- {name: gate, needs: [edit], approval: Go?}`;
  const run = await crew.submit(workflow("rewrite", tasks), "--repo", crew.repository(Object.fromEntries(files)));
  await crew.approvals(1);
  return run;
}

/** Starts a run in which every name is long, and which waits at a gate. One file's first version is only in its history. */
export async function longNames(crew: Crew): Promise<Record<"run" | "task" | "gate", string>> {
  const [task, gate] = [
    "rewrite-the-settlement-reconciliation-of-every-payment-provider",
    "ask-the-release-manager-and-the-owners-of-the-payment-services",
  ];
  const folder = "services/payments/settlement/reconciliation/providers/international";
  const file = `${folder}/CrossBorderSettlementReconciliationStrategyFactory.java`;
  const first = `mkdir -p ${folder}; echo 'password = hunter2' > ${file}`;
  const second = `echo 'reconcile(${"ledgerEntriesOfThePreviousSettlementPeriod, ".repeat(6)}true);' > ${file}`;
  const tasks = `- {name: draft, run: "${first}"}
- {name: ${task}, needs: [draft], run: "${second}"}
- {name: ${gate}, needs: [${task}], approval: "Ship the rewritten reconciliation to every region, including those that are frozen until the audit ends?"}`;
  const title =
    "title: Rewrite the settlement reconciliation of every payment provider before the end of the financial year";
  const name = "quarterly-settlement-reconciliation-for-all-payment-providers";
  return {
    run: await crew.submit(workflow(name, tasks, title), "--repo", crew.repository({ "README.md": "Payments\n" })),
    task,
    gate,
  };
}
