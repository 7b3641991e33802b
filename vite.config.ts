import { defineConfig } from "vite";

const ENTRIES = [
  "index",
  "testing/index",
  "server/index",
  "eval/index",
  "worker/index",
  "cli/main",
  "files/reader-process",
];

/** Node spends longer finding 450 small modules than running a first flow, so the package ships as a few. */
export default defineConfig({
  logLevel: "warn",
  // Kysely alone is 264 of them.
  ssr: { noExternal: ["kysely"] },
  build: {
    ssr: true,
    target: "node20",
    emptyOutDir: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      external: ["#lazy"],
      input: Object.fromEntries(ENTRIES.map((entry) => [entry, `src/${entry}.ts`])),
      // One folder down, like the source, so that paths from `import.meta` hold in both.
      output: { chunkFileNames: "chunks/[name].js", comments: false },
    },
  },
});
