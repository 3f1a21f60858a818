import { defineConfig } from "vitest/config";

export default defineConfig({
  build: {
    // The gateway serves one flat folder, and revalidates by ETag.
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      input: { app: "index.html", sw: "worker/sw.ts" },
      output: { entryFileNames: "[name].js", assetFileNames: "[name][extname]" },
    },
    modulePreload: false,
    license: { fileName: "licenses.txt" },
  },
  test: { include: ["src/**/*.test.ts"] },
});
