import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { httpTool, loadProject } from "convoke";
import { expect, it, vi } from "vitest";
import { runOnce, tempDir } from "../support/apps.js";
import { startReceiver } from "../support/receiver.js";
import { startPeer } from "../support/server.js";

it("encodes its arguments into the path and the query", async () => {
  const { origin, received } = await startReceiver();
  await runOnce(httpTool({ name: "get", url: `${origin}/orders/{id}?v=1` }), {
    id: "../#W 1?x",
    q: ["a&b", "中"],
  });
  expect(received[0].url).toBe("/orders/..%2F%23W%201%3Fx?v=1&q=a%26b&q=%E4%B8%AD");
});

it("lets no argument change the host, climb the path or override the query", async () => {
  for (const url of ["http://{host}/a", "http://shop.example{path}"])
    expect(() => httpTool({ name: "get", url })).toThrow("after the host");
  const { origin, received } = await startReceiver();
  const get = httpTool({ name: "get", url: `${origin}/orders/{id}?v=1` });
  for (const input of [{ id: ".." }, { id: "A", v: 2 }])
    expect((await runOnce(get, input)).outcome.error?.code).toBe("bad-input");
  expect(received).toEqual([]);
});

it("from YAML, posts once approved, with its account's token and the write's key", async () => {
  const { origin, received } = await startReceiver();
  vi.stubEnv("SHOP", origin);
  const file = join(tempDir(), "convoke.yaml");
  writeFileSync(
    file,
    [
      "tools:",
      "  refund:",
      "    method: POST",
      "    url: $" + "{SHOP}/refunds/{id}",
      "    account: shop",
      "    approval: true",
    ].join("\n"),
  );
  const accounts = { shop: { credential: () => "token-1", grants: () => [] } };
  const { app, outcome } = await runOnce(
    (await loadProject(file)).config.runs[0],
    { id: "A", cents: 5 },
    { accounts },
  );
  expect(received).toEqual([]);
  await (await app.approve(outcome.asks[0].id, { by: "p" })).outcome();
  expect(received).toMatchObject([
    {
      url: "/refunds/A",
      body: '{"cents":5}',
      headers: { authorization: "Bearer token-1", "idempotency-key": expect.any(String) },
    },
  ]);
});

it.each([
  [404, "failed"],
  [500, "waiting"],
  [302, "waiting"],
])("a write that gets %i is sent once, and its run is %s", async (status, standing) => {
  const { origin, received } = await startReceiver(() => status);
  const { outcome } = await runOnce(httpTool({ name: "pay", method: "POST", url: `${origin}/pay` }), {});
  expect([outcome.status, received.length]).toEqual([standing, 1]);
});

it("sends a list as it is, and keeps every digit of a long id", async () => {
  const { origin, received } = await startReceiver(
    () => 200,
    '{"id":1234567890123456789,"n":1.5,"s":"a\\"12345678901234567890"}',
  );
  const { outcome } = await runOnce(httpTool({ name: "put", method: "PUT", url: `${origin}/tags` }), [
    "a",
    "b",
  ]);
  expect([received[0].body, outcome.output]).toEqual([
    '["a","b"]',
    { id: "1234567890123456789", n: 1.5, s: 'a"12345678901234567890' },
  ]);
});

it.each([
  ["application/x-ndjson", '{"id":1}\r\n{"id":2}\n', [{ id: 1 }, { id: 2 }]],
  ["application/jsonl", '{"id":1}', [{ id: 1 }]],
  ["application/json-seq", '\u001e{"id":1}\n', '\u001e{"id":1}\n'],
  ['text/plain; name="receipt.json"', "Paid.", "Paid."],
  ["application/json; charset=utf8mb4", '{"to":"张"}', { to: "张" }],
  ["application/x-amz-json-1.1", '{"id":1}', { id: 1 }],
])("a write that is answered in %s is done", async (type, body, output) => {
  const url = await startPeer((_, response) => response.setHeader("content-type", type).end(body));
  const { outcome } = await runOnce(httpTool({ name: "pay", method: "POST", url }), {});
  expect(outcome).toMatchObject({ status: "done", output });
});

it.each([
  ["application/json", "{"],
  ["text/plain; charset=unheard-of", Buffer.from([0xd5, 0xc5])],
])("a write whose reply in %s cannot be read is left to a person", async (type, body) => {
  const url = await startPeer((_, response) => response.setHeader("content-type", type).end(body));
  const { outcome } = await runOnce(httpTool({ name: "pay", method: "POST", url }), {});
  expect(outcome.asks).toMatchObject([{ kind: "outcome-unknown" }]);
});
