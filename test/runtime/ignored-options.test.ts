import { agent, defineConfig, mcpTools, router, tool } from "convoke";
import { evaluate } from "convoke/eval";
import { expect, it } from "vitest";
import { openApp, runOnce } from "../support/apps.js";
import { expectRefusal, project } from "../support/cli.js";

const echo = (options = {}) => tool({ name: "echo", effect: "read", run: (input) => input, ...options });
const start = (options) => runOnce(echo(), "Hello", {}, options);
const oidc = { issuer: "https://id.test", audience: "a", tenant: "acme", claims: { tenant: "org" } };

it.each([
  ["model", "offline", () => start({ rehearsal: { offline: true, model: "m" } })],
  [
    "model",
    "replay",
    async () =>
      evaluate(await openApp(), { cases: [{ id: "a", run: "echo" }] }, { replay: true, model: "m" }),
  ],
  [
    "apiKeyEnv",
    "apiKey",
    () =>
      runOnce(agent({ name: "a", model: "m" }), "Hello", {
        models: { m: { model: "openai/x", apiKey: "k", apiKeyEnv: "KEY" } },
      }),
  ],
  ["oidc.claims.tenant", "oidc.tenant", () => defineConfig({ server: { oidc } })],
])("%s is refused beside %s, which would have it ignored", async (option, other, act) => {
  await expect(async () => act()).rejects.toThrow(`"${option}", which would be ignored beside "${other}"`);
});

it.each([
  ["reworks", "checks", () => echo({ reworks: 1 })],
  ["instructions", "model", () => router({ name: "r", members: [echo()], instructions: "Be strict." })],
  ["headers", "url", () => mcpTools({ s: { command: "none", headers: { authorization: "x" } } })],
  ["env", "command", () => mcpTools({ s: { url: "http://127.0.0.1:9/", env: { KEY: "x" } } })],
])("%s is refused without %s, where it would do nothing", async (option, other, act) => {
  await expect(async () => act()).rejects.toThrow(`"${option}", which does nothing without "${other}"`);
});

it("--encoding is refused without --file", async () => {
  expectRefusal(await project().cli("run", "--encoding", "gbk"), "--encoding is for attached files.");
});
