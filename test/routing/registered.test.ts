import { router, team } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, test } from "vitest";
import { ending, registration, scriptedWorker, startHub } from "../remote/support.js";

test("with 500 registered agents, the lead sees the right one in a prompt under twice that for 20", async () => {
  let wanted = "";
  const lead = scriptedModel(() => ({
    json: { tasks: [{ task_id: "t1", assignee: wanted }], returns: "t1" },
  }));
  const desk = team({ name: "desk", lead: { model: "lead" }, admit: { tags: ["helper"] } });
  const { app, builder } = await startHub({ runs: [desk], models: { lead } });
  const { url } = await scriptedWorker(() => ({ status: "done", output: "Done." }));
  let joined = 0;
  async function promptWith(count) {
    for (; joined < count; joined++) {
      const contract = { description: `Handles the topic${joined}x of the shop.`, effect: "read" };
      const { status } = await builder.post("/v1/agents", registration(`m${joined}`, contract, { url }));
      expect(status).toBeLessThan(300);
    }
    wanted = `m${count - 1}`;
    const run = await app.start(desk, `A question on topic${count - 1}x.`, { tenant: "acme" });
    expect((await ending(run)).output).toBe("Done.");
    const { system, prompt, schema } = lead.calls.at(-1);
    expect(system).toContain(`${wanted}(`);
    return system.length + prompt.length + JSON.stringify(schema).length;
  }
  const few = await promptWith(20);
  const many = await promptWith(500);
  expect(many).toBeLessThan(2 * few);
});

test("a fork keeps a person's choice of an agent that closer ones have since pushed off the list", async () => {
  const front = router({ name: "front", admit: { tags: ["helper"] } });
  const { app, builder } = await startHub({ runs: [front] });
  const { url } = await scriptedWorker(() => ({ status: "done", output: "Done." }));
  const join = (name, description) =>
    builder.post("/v1/agents", registration(name, { description, effect: "read" }, { url }));
  for (let at = 0; at < 30; at++) await join(`m${at}`, `Handles topic${at}x.`);
  const run = await app.start(front, "job", { tenant: "acme" });
  const [ask] = (await run.outcome()).asks;
  const chosen = ask.schema.enum.at(-1);
  await app.answer(ask.id, { by: "p", value: chosen, tenant: "acme" });
  await ending(run);
  for (let at = 0; at < 4; at++) await join(`j${at}`, "Handles a job.");
  const fork = await app.fork(run.id, { from: "work", tenant: "acme" });
  await fork.outcome();
  expect((await fork.trace()).tasks[0].routing.choice).toBe(chosen);
});
