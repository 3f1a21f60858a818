import { createRequire } from "node:module";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: {
    // Its version for browsers writes to innerHTML, which the content security policy forbids.
    alias: {
      "decode-named-character-reference": createRequire(import.meta.url).resolve("decode-named-character-reference"),
    },
  },
  build: {
    // The gateway serves one flat folder, and revalidates by ETag. A part that is loaded
    // later has a hash in its name, so that a page from before an upgrade never gets a new one.
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      input: { app: "index.html", sw: "worker/sw.ts" },
      output: { entryFileNames: "[name].js", chunkFileNames: "[name]-[hash].js", assetFileNames: "app[extname]" },
    },
    cssCodeSplit: false,
    modulePreload: false,
    chunkSizeWarningLimit: 600,
    license: { fileName: "licenses.txt" },
  },
  test: { include: ["src/**/*.test.ts"] },
});
