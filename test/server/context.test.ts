import { agent, remote } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it } from "vitest";
import { SECRET, scriptedWorker, serve, startHub } from "../remote/support.js";
import { client, startServer } from "../support/server.js";

const context = { shop: "SECRET-shop" };

function project() {
  const m = scriptedModel(() => "Noted.");
  const clerk = agent({ name: "clerk", model: "m", instructions: ({ context }) => `Shop: ${context.shop}` });
  return { m, clerk, config: { models: { m }, runs: [clerk] } };
}

describe("a start over HTTP", () => {
  it("takes a context only from an admin, and shows it to no requester", async () => {
    const { m, config } = project();
    const { as } = await startServer(config);
    const [ann, annAsAdmin] = [await as("ann", "requester"), await as("ann", "admin")];
    const staff = await as("vi", "requester viewer approver");
    for (const caller of [ann, staff])
      expect((await caller.post("/v1/runs", { name: "clerk", context })).status).toBe(403);
    expect(m.calls).toEqual([]);
    const { id } = await annAsAdmin.run("clerk", "Hello", { context });
    expect(m.calls[0].system).toContain("Shop: SECRET-shop");
    for (const path of ["", `/${id}`, `/${id}/trace`, `/${id}/events`]) {
      const { status, body } = await ann.get(`/v1/runs${path}`);
      expect(status).toBe(200);
      expect(JSON.stringify(body)).not.toContain("SECRET");
    }
  });

  it("takes a time zone from any requester", async () => {
    const { m, config } = project();
    const ann = await (await startServer({ ...config, timeZone: "Europe/Paris" })).as("ann", "requester");
    await ann.run("clerk", "Hello", { timeZone: "Asia/Shanghai" });
    await ann.run("clerk", "Hello");
    expect(m.calls.map(({ prompt }) => /(\S+) time\)$/.exec(prompt)[1])).toEqual([
      "Asia/Shanghai",
      "Europe/Paris",
    ]);
  });

  it.each([
    [{ timeZone: "Mars/Olympus" }, 400],
    [{ context: "north" }, 400],
    [{ context: { text: "x".repeat(17_000) } }, 413],
  ])("refuses a bad one of either (%#)", async (more, status) => {
    const admin = await (await startServer(project().config)).as("ada", "admin");
    expect((await admin.post("/v1/runs", { name: "clerk", ...more })).status).toBe(status);
  });

  it("hands both to a worker, and to the runs that it asks for", async () => {
    const { m, clerk } = project();
    const worker = await scriptedWorker(() => ({ status: "accepted" }));
    const asker = remote({ name: "asker", url: worker.url, secret: SECRET, effect: "idempotent" });
    const admin = await (await startHub({ runs: [asker, clerk], models: { m } })).as("ada", "admin");
    await admin.post("/v1/runs", { name: "asker", input: "Go.", context, timeZone: "Asia/Tokyo" });
    const { callback, ...message } = await worker.got("task", 1);
    expect(message).toMatchObject({ context, time_zone: "Asia/Tokyo" });
    await client(callback.delegate_url, callback.token).post("?wait=30", { name: "clerk", input: "Hello" });
    expect(m.calls[0].prompt).toMatch(/^Shop: SECRET-shop.*Asia\/Tokyo time\)$/s);
  });
});

it("a served agent gets the context and the zone of the run that calls it", async () => {
  const { m, clerk } = project();
  const { url } = await serve(clerk, { config: { models: { m } } });
  const far = remote({ name: "clerk", url, secret: SECRET, effect: "read" });
  const { app } = await startHub({ runs: [far] });
  const run = await app.start(far, "Hello", { context, timeZone: "Asia/Tokyo" });
  expect((await run.outcome()).output).toBe("Noted.");
  expect(m.calls[0].prompt).toMatch(/^Shop: SECRET-shop.*Asia\/Tokyo time\)$/s);
});
