import { expect, it } from "vitest";
import { commandLine } from "../../src/cli/hints.js";

it("a printed command hides the store's password", () => {
  const command = commandLine({ store: "postgres://desk:hunter2@db.test/runs" }, "resume", ["r1"]);
  expect(command).toContain(" resume r1 --store 'postgres://desk:***@db.test/runs'");
});
