import { builtinModules } from "node:module";
import { defineConfig, esmExternalRequirePlugin, type Plugin } from "vite";
import manifest from "./package.json" with { type: "json" };
import { moreNotices } from "./vite.notices.js";
import { fileReader } from "./vite.reader.js";

const ENTRIES = ["index", "testing/index", "server/index", "eval/index", "worker/index", "cli/main"];

const BUILT_INS = builtinModules.flatMap((name) => (name.startsWith("node:") ? [] : [name, `node:${name}`]));

/**
 * Built in, and installed only because our types name theirs. Kysely is 264 modules to load. Undici is CommonJS,
 * whose `require` of Node's own modules would fail in an app that is bundled as ESM: built in, each is an `import`.
 */
const FOR_TYPES = ["kysely", "undici"];

/**
 * Every other library is built in, with its licence in `dist/licenses.md`. That leaves out its source maps, its
 * other module formats and all that we do not call, which is most of a large library's size.
 */
const INSTALLED = Object.keys(manifest.dependencies).filter((name) => !FOR_TYPES.includes(name));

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
  plugins: [esmExternalRequirePlugin({ external: BUILT_INS }), noNodeSqlite, fileReader(), moreNotices()],
  // BullMQ only packs. The rest of msgpackr looks for a native add-on, which cannot be built in.
  resolve: { alias: [{ find: /^msgpackr$/, replacement: "msgpackr/pack" }] },
  ssr: { noExternal: true, external: INSTALLED },
  build: {
    ssr: true,
    target: "node20",
    emptyOutDir: false,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      external: ["#lazy"],
      input: Object.fromEntries(ENTRIES.map((entry) => [entry, `src/${entry}.ts`])),
      output: {
        // One folder down, like the source, so that paths from `import.meta` hold in both.
        chunkFileNames: "chunks/[name].js",
        comments: { legal: true, annotation: false, jsdoc: false },
        // It needs `import.meta`, which an app that is bundled as CommonJS lacks. BullMQ would use it only to
        // make the database clients that we give it.
        polyfillRequire: false,
      },
    },
  },
});
