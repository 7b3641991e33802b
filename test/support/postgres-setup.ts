import type { TestProject } from "vitest/node";
import { startPostgres } from "./databases.js";

/** One server for the whole "postgres" project. Each store is a schema in it. */
export default async function setup(project: TestProject) {
  const postgres = await startPostgres();
  project.provide("postgres", postgres.url);
  return async () => {
    await postgres.close();
    if (postgres.log().includes("deadlock detected"))
      throw new Error(`PostgreSQL saw a deadlock:\n${postgres.log()}`);
  };
}
