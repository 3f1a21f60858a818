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
