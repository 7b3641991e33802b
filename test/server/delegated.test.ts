import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { agent, remote, tool } from "convoke";
import { describe, expect, it } from "vitest";
import { SECRET, scriptedWorker, startHub } from "../remote/support.js";
import { tempFile } from "../support/apps.js";
import { client, startServer } from "../support/server.js";
import { idsOf } from "./desk.js";
import { models } from "./secrets.js";

describe("a run that a worker asks for is an inner step of the requester's own", () => {
  async function delegated(runnable) {
    const worker = await scriptedWorker(() => ({ status: "accepted" }));
    const asker = remote({ name: "asker", url: worker.url, secret: SECRET, effect: "idempotent" });
    const hub = await startHub({ runs: [asker, runnable], models: models() });
    const ann = await hub.as("ann", "requester");
    const own = (await ann.post("/v1/runs", { name: "asker", input: "Go." })).body.id;
    const { callback } = await worker.got("task", 1);
    const work = { name: runnable.name, input: "SECRET-input" };
    const inner = (await client(callback.delegate_url, callback.token).post("?wait=30", work)).body;
    return { ...hub, ann, own, inner };
  }

  it("so only its worker and viewers read it", async () => {
    const lookup = tool({ name: "lookup", effect: "read", run: () => "SECRET-result" });
    const { as, ann, own, inner } = await delegated(lookup);
    expect(inner.output).toBe("SECRET-result");
    expect(idsOf((await ann.get("/v1/runs")).body.runs)).toEqual([own]);
    expect((await ann.get("/v1/runs?search=SECRET")).body.runs).toEqual([]);
    for (const part of ["", "/trace", "/events"])
      expect((await ann.get(`/v1/runs/${inner.id}${part}`)).status).toBe(404);
    const listTasks = { jsonrpc: "2.0", id: 1, method: "ListTasks", params: { includeArtifacts: true } };
    const headers = { "content-type": "application/json", "a2a-version": "1.0" };
    expect((await ann.post("/a2a/lookup", listTasks, headers)).body.result.tasks ?? []).toEqual([]);

    const viewer = await as("vi", "viewer");
    expect(idsOf((await viewer.get("/v1/runs?requester=ann")).body.runs)).toEqual([inner.id, own]);
  });

  it("and the requester answers its question without reading its input", async () => {
    const { ann, inner } = await delegated(agent({ name: "wonders", model: "asker", questions: true }));
    const [ask] = (await ann.get("/v1/asks")).body.asks;
    expect([ask.kind, ask.context]).toEqual(["question", { request: "" }]);
    const answered = await ann.post(`/v1/asks/${ask.id}/answer?wait=30`, { value: "Yes." });
    expect(answered.body).toEqual({ id: inner.id, status: "done" });
  });

  it("also in a store of format 1", async () => {
    const store = tempFile();
    const chain = '"chain":{"id":"c","depth":1,"trail":[]}';
    const dump = readFileSync(new URL("../fixtures/format-1.sql", import.meta.url), "utf8")
      .replace('"id":"tool-done",', `"id":"tool-done",${chain},`)
      .replaceAll("'tool-done'", "'k-inner'");
    new Database(store).exec(dump).exec("update runs set requester = 'ann'").close();
    const { as } = await startServer({ store, drive: "own" });
    const ann = await as("ann", "requester", { tenant: "default" });
    const ids = idsOf((await ann.get("/v1/runs")).body.runs);
    expect([ids.includes("k-inner"), ids.includes("flow-done")]).toEqual([false, true]);
  });
});
