import { expect, it } from "vitest";
import { project } from "../support/cli.js";

const MODULE = `
import { scriptedModel } from "convoke/testing";
export const keeper = scriptedModel([{ calls: [{ name: "remember", input: { topic: "city", quote: "in Leeds" } }] }, "Noted."]);
`;

it("shows, corrects and deletes what an agent from YAML has kept", async () => {
  const yaml = "module: ./desk.mjs\nmodels: { m: keeper }\nagents:\n  clerk: { model: m, memory: true }\n";
  const { start } = project({ "convoke.yaml": yaml, "desk.mjs": MODULE });
  const out = async (...args) => (await start(args).ended).stdout;
  await out("run", "clerk", "I live in Leeds.", "--requester", "ann", "--thread", "a");
  expect(await out("memory", "facts", "ann")).toMatch(/city .* I live in Leeds\./);
  expect(JSON.parse(await out("memory", "search", "ann", "leeds", "--json"))).toMatchObject([
    { thread: "a" },
  ]);
  await out("memory", "correct", "ann", "city", "York", "--by", "max");
  expect(await out("memory", "facts", "ann")).toMatch(/corrected by max +York/);
  expect(await out("memory", "delete", "ann", "city")).toContain("Deleted");
  expect(await out("memory", "clear", "ann")).toContain("Cleared");
  expect(await out("memory", "facts", "ann")).toContain("No fact");
});
