import { checkLive } from "convoke";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createModelGateway } from "../../src/models/gateway.js";
import { providers } from "../../src/models/providers/index.js";
import { resolveTarget } from "../../src/models/target.js";
import { refusal, request } from "../models/harness.js";
import { startModelServer } from "../support/model-server.js";

const variables = [...providers.values()].flatMap(({ keyVariables }) => keyVariables);

/** Every provider's variable is set in the process itself, where a client could also read it. */
async function stranger(reply = refusal("No.", 401)) {
  for (const variable of [...variables, "ANTHROPIC_AUTH_TOKEN"]) vi.stubEnv(variable, "own-secret");
  const server = await startModelServer(() => reply);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    return server.close();
  });
  return server;
}

const call = (models) => createModelGateway(models).call(request(), { signal: new AbortController().signal });

function expectNoKey({ requests }): void {
  expect(requests).not.toEqual([]);
  expect(JSON.stringify(requests)).not.toContain("own-secret");
}

describe.each([...providers.keys()])(
  "a stranger's server under the prefix %s gets no provider's key",
  (prefix) => {
    const model = `${prefix}/x`;

    test("as a model", async () => {
      const server = await stranger();
      await call({ m: { model, baseURL: server.baseURL } });
      expectNoKey(server);
    });

    test("as a fallback of a model that names its variable", async () => {
      const [proxy, server] = [await stranger(refusal("Down.", 503)), await stranger()];
      const m = { model, baseURL: proxy.baseURL, apiKeyEnv: "OPENAI_API_KEY", fallbacks: ["backup"] };
      await call({ m, backup: { model, baseURL: server.baseURL } });
      expect(JSON.stringify(proxy.requests)).toContain("own-secret");
      expectNoKey(server);
    });

    test("in a live check, as a model or for embeddings", async () => {
      const server = await stranger();
      const settings = { model, baseURL: server.baseURL };
      await checkLive({ models: { m: settings }, embeddings: { e: settings } });
      expect(server.requests).toHaveLength(["anthropic", "deepseek"].includes(prefix) ? 1 : 2);
      expectNoKey(server);
    });
  },
);

describe.each([
  ["openai", "OPENAI_BASE_URL", "OPENAI_API_KEY"],
  ["anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"],
])("where the environment moves %s with %s", (prefix, urlVariable, keyVariable) => {
  test("the key goes there only if apiKeyEnv names it, and a refusal says so", async () => {
    const server = await stranger();
    vi.stubEnv(urlVariable, server.baseURL);
    const { failure } = await call({ m: `${prefix}/x` });
    expect(failure.message).toContain(`${keyVariable} is sent to this address only if "apiKeyEnv" names it`);
    await checkLive({ embeddings: { e: `${prefix}/x` } });
    expectNoKey(server);
    await call({ m: { model: `${prefix}/x`, apiKeyEnv: keyVariable } });
    expect(JSON.stringify(server.requests.at(-1))).toContain("own-secret");
  });

  test("to the provider's own host, the key goes with it", () => {
    const env = { [urlVariable]: `https://api.${prefix}.com/v1/`, [keyVariable]: "k" };
    expect(resolveTarget(`${prefix}/x`, {}, env).secrets).toEqual(["k"]);
  });
});
