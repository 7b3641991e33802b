import { builtinModules } from "node:module";
import { defineConfig, esmExternalRequirePlugin, type Plugin } from "vite";
import { fileReader } from "./vite.reader.js";

const ENTRIES = ["index", "testing/index", "server/index", "eval/index", "worker/index", "cli/main"];

const BUILT_INS = builtinModules.flatMap((name) => (name.startsWith("node:") ? [] : [name, `node:${name}`]));

/** Node 20 has no such module. Undici wants it only for a cache that is not used. */
const noNodeSqlite: Plugin = {
  name: "no-node-sqlite",
  enforce: "pre",
  resolveId: (id) => (id === "node:sqlite" ? "\0nothing" : undefined),
  load: (id) => (id === "\0nothing" ? "export {};" : undefined),
};

/** Node spends longer finding 450 small modules than running a first flow, so the package ships as a few. */
export default defineConfig({
  logLevel: "warn",
  plugins: [esmExternalRequirePlugin({ external: BUILT_INS }), noNodeSqlite, fileReader()],
  // Kysely alone is 264 of them. Undici is CommonJS, whose `require` of Node's own modules would fail in an app
  // that is bundled as ESM: built in, each becomes an `import`.
  ssr: { noExternal: ["kysely", "undici"] },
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
