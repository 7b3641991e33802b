import { describe, expect, it } from "vitest";
import { startDesk } from "../server/desk.js";

const headers = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
  "a2a-version": "1.0",
};

describe.each([
  ["/mcp", 400],
  ["/mcp/", 400],
  ["/a2a/echo", 200],
  ["/a2a/echo/", 200],
])("%s", (path, status) => {
  it.each([
    ["broken JSON", '{"jsonrpc": "2.0", "id": 1, "meth', -32700],
    ["an empty body", "", -32700],
    ["null", "null", -32600],
    ["bytes that are not UTF-8", Buffer.from([0x22, 0xff, 0x22]), -32700],
    ["JSON that is no message", '"ping"', -32600],
    ["a batch, which would count as one request", '[{"jsonrpc": "2.0", "id": 1, "method": "ping"}]', -32600],
  ])("answers %s with JSON-RPC's error", async (_, body, code) => {
    const ann = await (await startDesk()).as("ann", "requester");
    const response = await ann.raw(path, { method: "POST", headers, body });
    expect([response.status, await response.json()]).toEqual([
      status,
      { jsonrpc: "2.0", id: null, error: { code, message: expect.any(String) } },
    ]);
  });

  it("asks for a key before it reads the body", async () => {
    const { url } = await startDesk();
    expect((await fetch(url + path, { method: "POST", headers, body: "{" })).status).toBe(401);
  });
});
