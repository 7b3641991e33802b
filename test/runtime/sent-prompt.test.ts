import { agent, flow } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it, onTestFinished, vi } from "vitest";
import { promptText } from "../../src/cli/task.js";
import * as prompts from "../../src/prompts/agent/turn.js";
import { openApp, runOnce, tempStore } from "../support/apps.js";
import { startServer } from "../support/server.js";

const twoSteps = (instructions) =>
  flow({ name: "f" })
    .step("one", agent({ name: "first", model: "m", instructions }))
    .step("two", agent({ name: "second", model: "m" }), { needs: ["one"] })
    .returns("two");
const PATH = "f/one/turn-1";

/** A finished run, and an app on its store whose code has other instructions. */
async function afterDeploy(instructions) {
  const [store, m] = [tempStore(), scriptedModel(() => "Done.")];
  const { run } = await runOnce(twoSteps("Be brief."), "Go.", { store, models: { m } });
  const config = { store, models: { m }, runs: [twoSteps(instructions)] };
  return { m, config, id: run.id, app: await openApp(config) };
}

/** Stands for a later version of Convoke, which words its own part of a prompt differently. */
function upgrade() {
  const { agentTurn } = prompts;
  const spy = vi.spyOn(prompts, "agentTurn").mockImplementation((...given) => {
    const turn = agentTurn(...given);
    return { ...turn, system: `${turn.system} Upgraded.` };
  });
  onTestFinished(() => spy.mockRestore());
}

async function forked(app, id) {
  const fork = await app.fork(id, { from: "two" });
  await fork.outcome();
  return fork;
}

it("gives the instructions that were sent, and not today's", async () => {
  const { app, id, m } = await afterDeploy("Be wordy.");
  expect(await (await app.run(id)).prompt(PATH)).toMatchObject({ system: m.calls[0].system });
});

it("gives a fork's kept call the prompt that its reply answered", async () => {
  const { app, id, m } = await afterDeploy("Be brief.");
  expect(await (await forked(app, id)).prompt(PATH)).toMatchObject({ system: m.calls[0].system });
});

it("says so where a fork, or a fork of that, kept a reply to other instructions", async () => {
  const { app, id } = await afterDeploy("Be wordy.");
  const fork = await forked(app, id);
  const kept = { unavailable: "kept", reply: [{ type: "text", text: "Done." }] };
  expect(await fork.prompt(PATH)).toEqual({ ...kept, reason: expect.stringContaining(id) });
  expect(await (await forked(app, fork.id)).prompt(PATH)).toMatchObject(kept);
});

it("says so after an upgrade, in the library, the CLI and the API", async () => {
  const { app, id, config } = await afterDeploy("Be brief.");
  upgrade();
  const prompt = await (await app.run(id)).prompt(PATH);
  expect(prompt).toMatchObject({ unavailable: "changed", reply: [{ text: "Done." }] });
  expect(promptText(prompt)).toMatch(/^Prompt.*cannot be rebuilt.*Reply.*Done\./s);
  const viewer = await (await startServer(config)).as("vi", "viewer", { tenant: "default" });
  expect((await viewer.get(`/v1/runs/${id}/prompt?path=${PATH}`)).body).toEqual(prompt);
});

it("says that a waiting call was not sent, and then gives what it was sent after an upgrade", async () => {
  const m = scriptedModel(() => "Done.");
  const { app, run, outcome } = await runOnce(
    twoSteps("Be brief."),
    "Go.",
    { models: { m } },
    { limits: { tokens: 1 } },
  );
  expect(await run.prompt(PATH)).toMatchObject({ unavailable: "unsent" });
  upgrade();
  await app.answer(outcome.asks[0].id, { by: "p", value: 100_000 });
  await run.outcome();
  expect(m.calls[0].system).toContain("Upgraded.");
  expect(await run.prompt(PATH)).toMatchObject({ system: m.calls[0].system });
});
