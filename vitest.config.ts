import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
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
  // The tests mostly wait for processes and timers, so every core can take one.
  test: { testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: "100%", env: NO_PROXIES },
};

const sqlite = { name: "sqlite", include: ["test/**/*.test.ts"], exclude: ["test/cluster/**"] };

/** The same crash and server suites again, and all that only a cluster has. */
const postgres = {
  name: "postgres",
  include: ["test/{cluster,crash,remote,server,spending}/**/*.test.ts"],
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

export default defineConfig(() => {
  for (const server of ["postgres", "redis", "pgbouncer"] as const) {
    if (installed[server]) continue;
    if (process.env.CONVOKE_SKIP_NOTHING) throw new Error(SKIPPED[server]);
    console.warn(SKIPPED[server]);
  }
  const projects = installed.postgres ? [sqlite, postgres] : [sqlite];
  return { test: { projects: projects.map((test) => ({ ...shared, test: { ...shared.test, ...test } })) } };
});
