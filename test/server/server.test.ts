import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tool } from "convoke";
import { Hono } from "hono";
import { describe, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { createServer, listen } from "../../src/server/index.js";
import { tempDir, untilAborted } from "../support/apps.js";
import { client } from "../support/server.js";
import { codeOf, startDesk } from "./desk.js";

function builtConsole() {
  const root = tempDir();
  mkdirSync(join(root, "console/assets"), { recursive: true });
  writeFileSync(join(root, "console/index.html"), "<!doctype html><html><head></head></html>");
  writeFileSync(join(root, "console/assets/app-1a2b.js"), "export {};");
  writeFileSync(join(root, "outside.txt"), "private");
  return join(root, "console");
}

const asBrowser = { headers: { accept: "text/html" } };

describe("the console", () => {
  it("needs no key, has a strict policy, and is cached only where names hold hashes", async () => {
    const nobody = client((await startDesk({}, { console: builtConsole() })).url);
    const page = await nobody.get("/");
    expect([page.status, page.headers.get("cache-control")]).toEqual([200, "no-cache"]);
    expect(page.headers.get("content-security-policy")).toMatch(/default-src 'none'; script-src 'self';/);
    expect(page.headers.get("content-security-policy")).not.toContain("unsafe");
    expect(await (await nobody.raw("/runs/a.b", asBrowser)).text()).toBe(page.body);
    expect(Object.fromEntries((await nobody.get("/assets/app-1a2b.js")).headers)).toMatchObject({
      "content-type": expect.stringContaining("javascript"),
      "cache-control": expect.stringContaining("immutable"),
    });
    expect((await nobody.raw("/assets/app-gone.js", asBrowser)).status).toBe(404);
  });

  it("serves nothing outside its folder, and never stands in for the API", async () => {
    const { url, as } = await startDesk({}, { console: builtConsole() });
    for (const path of [
      "/..%2foutside.txt",
      "/assets/..%2f..%2foutside.txt",
      "/..%5coutside.txt",
      "/%00.txt",
    ]) {
      expect((await client(url).get(path)).body.error).toBeDefined();
    }
    for (const path of ["/v1/nothing", "/metrics"])
      expect((await client(url).raw(path, asBrowser)).status).toBe(401);
    const missing = await (await as("v", "viewer")).get("/v1/nothing");
    expect([codeOf(missing), missing.headers.get("cache-control")]).toEqual(["404 not-found", "no-store"]);
  });

  it("says so when it has not been built", async () => {
    const { url } = await startDesk({}, { console: tempDir() });
    expect((await client(url).get("/")).body.error.message).toContain("npm run build");
  });
});

it.each([
  ["keeps", (host, { fetch }) => host.all("/agents/*", ({ req }) => fetch(req.raw))],
  ["strips", (host, { fetch }) => host.mount("/agents", fetch)],
])("mounts under a prefix in an app that %s it", async (_, mount) => {
  const { server, as } = await startDesk({}, { basePath: "/agents/", console: builtConsole() });
  const host = mount(new Hono(), server);
  const headers = { authorization: `Bearer ${(await as("ann", "requester")).key}` };
  const body = JSON.stringify({ name: "echo", input: 7, id: "a/b" });
  await host.request("/agents/v1/runs?wait=30", { method: "POST", headers, body });
  expect((await (await host.request("/agents/v1/runs/a%2Fb", { headers })).json()).output).toBe(7);
  expect((await (await host.request("/agents/openapi.json", { headers })).json()).servers).toEqual([
    { url: "/agents" },
  ]);
  expect(await (await host.request("/agents")).text()).toContain('<base href="/agents/">');
});

it("on closing, answers those who wait and refuses the rest, and leaves the app open", async () => {
  const run = vi.fn((_, { signal }) => untilAborted(signal));
  const { server, as, app } = await startDesk({ runs: [tool({ name: "slow", effect: "read", run })] });
  const ann = await as("ann", "requester");
  const waiting = ann.post("/v1/runs?wait=300", { name: "slow" });
  await vi.waitFor(() => expect(run).toHaveBeenCalled(), 10_000);
  await server.close();
  expect(await waiting).toMatchObject({ status: 202, body: { status: "running" } });
  expect(codeOf(await ann.get("/healthz"))).toBe("503 closed");
  expect(await app.runs({ tenant: "acme" })).toHaveLength(1);
});

it("is healthy but not ready without its store, and keeps the details for the log", async () => {
  const { as, app, logs } = await startDesk();
  const monitor = await as("m", "monitor");
  await servicesOf(app).store.db.schema.dropTable("store_format").execute();
  const unready = await monitor.get("/readyz");
  expect([(await monitor.get("/healthz")).status, codeOf(unready)]).toEqual([200, "503 store"]);
  expect(unready.body.error.message).not.toContain("store_format");
  expect(JSON.stringify(logs)).toContain("store_format");
});

it("says when its port is taken", async () => {
  const { app, url } = await startDesk();
  await expect(listen(createServer(app), { port: Number(new URL(url).port) })).rejects.toThrow(
    /Cannot listen.*port/,
  );
});

const secret = `whsec_${"A".repeat(44)}`;

it.each([
  [{ maxStream: 1 }, 'Did you mean "maxStreams"?'],
  [{ requestsPerMinute: 60 }, '{ "*": 6000 }'],
  [{ requestsPerMinute: { acme: 0 } }, "requestsPerMinute.acme"],
  [{ oidc: { issuer: "https://issuer.invalid" } }, "oidc.audience"],
  [{ oidc: { issuer: "http://issuer.invalid", audience: "a" } }, "an https URL"],
  [{ webhooks: [{ url: "ftp://127.0.0.1/hunter2", secret }] }, "webhooks.0.url"],
  [{ webhooks: [{ url: "http://127.0.0.1/", secret: "hunter2" }] }, "webhooks.0.secret"],
])("refuses the settings %j, and repeats no secret", async (server, message) => {
  const error = await startDesk({ server }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "bad-config", message: expect.stringContaining(message) });
  expect(error.message).not.toContain("hunter2");
});
