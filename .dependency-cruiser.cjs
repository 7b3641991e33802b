/** The parts of a feature that need the running engine are in the runtime's layer, though in the feature's folder. */
const RUNTIME = "runtime|replay|conversation|(routing|learning|knowledge)/runtime";
const besideRuntime = (feature) => `${feature}(?!/runtime)`;

/** The folders of src/, from the top down. Each imports only from itself and from the layers beneath it. */
const LAYERS = [
  ["cli"],
  ["project", "worker"],
  ["server", "eval"],
  [RUNTIME],
  ["cluster", "remote", "connect"],
  ["define"],
  [besideRuntime("knowledge")],
  ["store", "tools", "files", "time"],
  ["prompts"],
  ["planning", "views"],
  [besideRuntime("learning"), "search"],
  ["models", besideRuntime("routing"), "testing"],
  ["schemas", "http"],
  ["core"],
];

/** These decide and describe. They touch no file, socket or process. */
const PURE = ["core", "planning", "prompts", "schemas", "views", besideRuntime("learning")];

/** Development dependencies that the build copies into the package. See "Adding a library" in CONTRIBUTING.md. */
const BUILT_IN = [
  "@ai-sdk/[^/]+",
  "@exodus/bytes",
  "@modelcontextprotocol/(client|server)",
  "@opentelemetry/[^/]+",
  "bullmq",
  "csv-parse",
  "fflate",
  "mammoth",
  "prom-client",
  "read-excel-file",
  "unpdf",
];

const within = (folders) => `^src/(${folders.join("|")})/`;

const direction = LAYERS.flatMap((layer, index) =>
  layer.map((folder) => ({
    name: `direction-${folder.match(/\w+/)}`,
    severity: "error",
    from: { path: within([folder]) },
    to: {
      path: "^src/[^/]+/",
      pathNot: within([folder, ...LAYERS.slice(index + 1).flat()]),
    },
  })),
);

module.exports = {
  forbidden: [
    ...direction,
    {
      name: "folder-has-no-layer",
      comment: "Add the folder to LAYERS.",
      severity: "error",
      from: { path: "^src/[^/]+/", pathNot: within(LAYERS.flat()) },
      to: {},
    },
    {
      name: "root-is-for-users",
      comment: "Only the project loader imports it, to lend it to a project that has no copy of its own.",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/project/code\\.ts$" },
      to: { path: "^src/index\\.ts$" },
    },
    {
      name: "no-runtime-cycle",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "type-import", "dynamic-import"] } },
    },
    {
      name: "no-io",
      comment:
        "node:module loads the validator on first use, node:querystring unescapes and node:crypto hashes.",
      severity: "error",
      from: { path: within(PURE) },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?(module|querystring|crypto)$" },
    },
    {
      name: "no-dev-dependency",
      comment: "Users do not have it. To build it into the package, add it to BUILT_IN.",
      severity: "error",
      from: { path: "^src/" },
      to: {
        dependencyTypes: ["npm-dev", "npm-no-pkg"],
        dependencyTypesNot: ["type-only", "npm-peer"],
        pathNot: `node_modules/(${BUILT_IN.join("|")})/`,
      },
    },
    { name: "unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    // src/lazy.cjs names a file that the build writes, and lint may run before any build.
    exclude: { path: "dist/files/reader\\.json$" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
