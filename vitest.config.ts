import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { installed } from "./test/support/databases.js";

const source = (path: string): string => fileURLToPath(new URL(`./src/${path}`, import.meta.url));

/** No test may reach the machine's own proxy. Those that need one start it. */
const NO_PROXIES = Object.fromEntries(
  ["http", "https", "all", "no"].flatMap((kind) =>
    [`${kind}_proxy`, `${kind}_proxy`.toUpperCase()].map((name) => [name, ""]),
  ),
);

export const shared = {
  resolve: {
    alias: [
      { find: /^convoke$/, replacement: source("index.ts") },
      { find: /^convoke\/eval$/, replacement: source("eval/index.ts") },
      { find: /^convoke\/testing$/, replacement: source("testing/index.ts") },
    ],
  },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Nor do they need the machine's certificates, which every process that they start would parse.
    env: { ...NO_PROXIES, NODE_EXTRA_CA_CERTS: "" },
    isolate: false,
    setupFiles: "test/support/fresh-file.ts",
  },
};

/** The quick lane leaves these out. They start many processes or a browser, or play thousands of cases. */
const SLOW = [
  "test/{cli,console,crash,examples,package,simulation}/**",
  "test/**/{cli,console}.test.ts",
  "test/connect/{mcp*,outcomes}.test.ts",
  "test/docs/examples.test.ts",
  "test/http/walk.test.ts",
  "test/project/code.test.ts",
  "test/providers/schemas.test.ts",
  "test/remote/python.test.ts",
  "test/routing/registered.test.ts",
  "test/server/body.test.ts",
  "test/store/sqlite.test.ts",
];

/** Begun last, one of these would run on alone while the other cores stood idle. */
const LONGEST = /\/test\/(simulation|package|console)\//;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

const sqlite = { name: "sqlite", include: ["test/**/*.test.ts"], exclude: ["test/cluster/**"] };

const quick = { ...sqlite, exclude: [...sqlite.exclude, ...SLOW] };

/** The same crash and server suites again, and all that only a cluster has. */
const postgres = {
  name: "postgres",
  include: ["test/{cluster,conversation,crash,knowledge,remote,server,spending}/**/*.test.ts"],
  globalSetup: "test/support/postgres-setup.ts",
  // Some tests make a store for each of a hundred crashes.
  testTimeout: 300_000,
};

const SKIPPED = {
  postgres:
    "PostgreSQL is not installed (no initdb), so the tests on PostgreSQL and of the cluster are skipped.",
  redis: "Redis is not installed (no redis-server), so the tests of the queue on Redis are skipped.",
  pgbouncer: "PgBouncer is not installed (no pgbouncer), so the tests through a pooler are skipped.",
};

function everyProject() {
  for (const server of ["postgres", "redis", "pgbouncer"] as const) {
    if (installed[server]) continue;
    if (process.env.CONVOKE_SKIP_NOTHING) throw new Error(SKIPPED[server]);
    console.warn(SKIPPED[server]);
  }
  return installed.postgres ? [sqlite, postgres] : [sqlite];
}

export default defineConfig(({ mode }) => {
  const projects = mode === "quick" ? [quick] : everyProject();
  return {
    test: {
      projects: projects.map((test) => ({ ...shared, test: { ...shared.test, ...test } })),
      // One more than the cores, since there is always a test that waits for a lease or a timer.
      maxWorkers: availableParallelism() + 1,
      sequence: { sequencer: LongestFirst },
    },
  };
});
