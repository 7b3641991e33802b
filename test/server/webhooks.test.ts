import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { call, REFUND, reply, WITHDRAW } from "../conversation/desk.js";
import { startPeer } from "../support/server.js";
import { startDesk } from "./desk.js";
import { startShop } from "./shop.js";

/** It checks each signature with the specification's own library. */
async function receiver(answer = (_count, response) => response.end()) {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const got = [];
  const url = await startPeer(async (request, response) => {
    const payload = new Webhook(secret).verify(await text(request), request.headers);
    answer(got.push({ ...payload, id: request.headers["webhook-id"] }), response);
  });
  return { hook: { url: `${url}/secret-path`, secret }, got };
}

const until = (check) => vi.waitFor(check, 30_000);
const noticesOf = (app) => servicesOf(app).store.db.selectFrom("notices").selectAll().execute();
const drained = (app) => until(async () => expect(await noticesOf(app)).toEqual([]));

it("tells each endpoint of the asks and endings that it wants", async () => {
  const [all, other, endings] = [await receiver(), await receiver(), await receiver()];
  const webhooks = [all.hook, { ...other.hook, tenant: "other" }, { ...endings.hook, events: ["run.ended"] }];
  const { as, app } = await startDesk({ server: { webhooks } });
  const admin = await as("admin", "admin");
  const { id, asks } = await admin.run("pay", { cents: 5 }, { id: "退货.1" });
  await drained(app);
  await admin.post(`/v1/asks/${asks[0].id}/approve?wait=30`);
  await drained(app);
  const timestamp = expect.stringMatching(/^20.*Z$/);
  const ended = { type: "run.ended", timestamp, data: { tenant: "acme", run: { id, status: "done" } } };
  expect(all.got).toMatchObject([
    { type: "ask.opened", timestamp, data: { tenant: "acme", ask: asks[0] } },
    ended,
  ]);
  expect([other.got, endings.got]).toMatchObject([[], [ended]]);
});

it("tells of a failure in English, without its stored phrase", async () => {
  const { hook, got } = await receiver();
  const { as, app } = await startDesk({ server: { webhooks: [{ ...hook, events: ["run.ended"] }] } });
  const admin = await as("admin", "admin");
  const { asks } = await admin.run("pay", { cents: 5 });
  await admin.post(`/v1/asks/${asks[0].id}/reject?wait=30`, { reason: "No." });
  await drained(app);
  expect(got[0].data.run.error).toMatchObject({ code: "rejected", message: expect.stringMatching(/^[A-Z]/) });
  expect(got[0].data.run.error).not.toHaveProperty("phrase");
});

it("tries again under the same id, and only where it failed", async () => {
  const [good, flaky] = [
    await receiver(),
    await receiver((count, reply) => reply.writeHead(count < 3 ? 500 : 204).end()),
  ];
  const { as, app } = await startDesk({
    server: { webhooks: [good.hook, flaky.hook], webhookRetries: [1, 1, 1] },
  });
  await (await as("ann", "requester")).run("echo");
  await drained(app);
  expect([good.got.length, flaky.got]).toEqual([1, Array(3).fill(good.got[0])]);
});

it("follows no redirect, and in the end gives up, logging no secret", async () => {
  const elsewhere = vi.fn((_, response) => response.end());
  const location = await startPeer(elsewhere);
  const moved = await receiver((_, response) => response.writeHead(307, { location }).end());
  const { as, app, logs } = await startDesk({ server: { webhooks: [moved.hook], webhookRetries: [1] } });
  await (await as("ann", "requester")).run("echo");
  await drained(app);
  expect([moved.got.length, elsewhere.mock.calls.length]).toEqual([2, 0]);
  expect(logs).toContainEqual(expect.objectContaining({ msg: "webhook given up", tries: 2 }));
  expect(JSON.stringify(logs)).not.toMatch(/whsec_|secret-path/);
});

it("delivers each notice once when three servers share the store", async () => {
  const { hook, got } = await receiver();
  const server = { webhooks: [hook] };
  const first = await startDesk({ server });
  const desks = [
    first,
    await startDesk({ server, store: first.store }),
    await startDesk({ server, store: first.store }),
  ];
  const callers = await Promise.all(desks.map(({ as }) => as("ann", "requester")));
  const runs = await Promise.all(Array.from({ length: 30 }, (_, n) => callers[n % 3].run("echo")));
  await drained(first.app);
  expect(got.map(({ data }) => data.run.id).sort()).toEqual(runs.map(({ id }) => id).sort());
});

it("keeps a notice whose try was cut off by a restart", async () => {
  const { hook, got } = await receiver((count, response) => count > 1 && response.end());
  const server = { webhooks: [hook], webhookRetries: [1] };
  const first = await startDesk({ server });
  await (await first.as("ann", "requester")).run("echo");
  await until(() => expect(got).toHaveLength(1));
  await first.stop();
  await drained((await startDesk({ server, store: first.store })).app);
  expect(got).toEqual([got[0], got[0]]);
});

it("tells of a withdrawn ask, and of messages only an endpoint that asks for them", async () => {
  const [usual, chat] = [await receiver(), await receiver()];
  const webhooks = [usual.hook, { ...chat.hook, events: ["message.added"] }];
  const steps = [REFUND, WITHDRAW, reply("Dropped."), REFUND, "It is refunded."];
  const { app, as, ann, max } = await startShop(steps, { server: { webhooks } });
  const say = (text) => ann.run("shop", text, { thread: "t" });
  const [, , late] = [await say("Refund A1."), await say("Never mind."), await say("Refund it after all.")];
  await max.post(`/v1/asks/${late.asks[0].id}/approve?wait=30`);
  await max.post("/v1/threads/t/post", { text: "Sorry." });
  await drained(app);
  expect(usual.got.filter(({ type }) => !["ask.opened", "run.ended"].includes(type))).toMatchObject([
    { type: "ask.withdrawn", data: { ask: { thread: "t" }, reason: "She has changed her mind." } },
  ]);
  const messages = chat.got.map(
    ({ data: { thread, message } }) => `${thread} ${message.from}: ${message.text}`,
  );
  expect(messages.sort()).toEqual(["t staff: Sorry.", "t system: Dropped.", "t system: It is refunded."]);
  const metrics = (await (await as("vi", "viewer")).get("/metrics")).body;
  expect(metrics).toMatch(/^convoke_decisions_total\{.*verdict="withdrawn".*\} 1$/m);
  expect(metrics).toMatch(/^convoke_turns_stopped_total\{.*why="withdrawn".*\} 1$/m);
});

it("tells of an agent's call for staff, and not of their coming", async () => {
  const { hook, got } = await receiver();
  const steps = [call("hand_over", { reason: "She wants a person." }), reply("A colleague will write.")];
  const { app, as, ann } = await startShop(steps, {
    server: { webhooks: [{ ...hook, events: ["ask.opened"] }] },
  });
  await ann.run("shop", "A person, please.", { thread: "t" });
  await (await as("root", "admin")).post("/v1/threads/t/take-over");
  await drained(app);
  expect(got).toMatchObject([{ data: { ask: { kind: "takeover", thread: "t", to: "support" } } }]);
});
