import { team } from "convoke";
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
