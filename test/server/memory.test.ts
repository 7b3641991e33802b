import { agent } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { startServer } from "../support/server.js";

it("lets a requester see and change their own memory, a viewer read it, and an admin change it", async () => {
  const m = scriptedModel([
    { calls: [{ name: "remember", input: { topic: "住址", quote: "我住在杭州" } }] },
    "好的。",
  ]);
  const clerk = agent({ name: "clerk", model: "m", memory: true });
  const { app, as } = await startServer({ models: { m }, runs: [clerk] });
  await (
    await app.start(clerk, "我住在杭州。", { tenant: "acme", requester: { id: "ann" }, thread: "a" })
  ).outcome();
  const [ann, bob] = [await as("ann", "requester"), await as("bob", "requester")];
  const [viewer, admin] = [await as("vi", "viewer requester"), await as("root", "admin")];
  const foreign = await as("ann", "admin", { tenant: "other" });
  const fact = `/v1/memory/facts/${encodeURIComponent("住址")}`;
  const search = `/v1/memory/search?query=${encodeURIComponent("杭州")}`;

  expect((await ann.get(search)).body.found).toMatchObject([{ text: "我住在杭州。", thread: "a" }]);
  expect((await viewer.get("/v1/memory?requester=ann")).body.facts).toMatchObject([{ topic: "住址" }]);
  for (const other of [bob, foreign]) {
    expect([(await other.get("/v1/memory")).body, (await other.get(search)).body]).toEqual([
      { facts: [] },
      { found: [] },
    ]);
    expect((await other.send("DELETE", "/v1/memory")).status).toBe(200);
  }
  for (const path of ["/v1/memory?requester=ann", `${search}&requester=ann`])
    expect((await bob.get(path)).status).toBe(403);
  for (const other of [bob, viewer])
    for (const [method, path] of [
      ["PATCH", fact],
      ["DELETE", fact],
      ["DELETE", "/v1/memory"],
    ])
      expect((await other.send(method, `${path}?requester=ann`, { text: "x" })).status).toBe(403);

  expect((await ann.send("PATCH", fact, { text: " " })).status).toBe(400);
  expect((await admin.send("PATCH", `${fact}?requester=ann`, { text: "成都" })).body.source).toEqual({
    by: "root",
  });
  expect((await ann.get("/v1/memory")).body.facts).toMatchObject([{ text: "成都" }]);
  expect((await ann.send("DELETE", fact)).status).toBe(200);
  expect((await ann.send("DELETE", fact)).status).toBe(404);
});
