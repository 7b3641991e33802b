import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { flow, tool } from "convoke";
import { describe, expect, it, onTestFinished } from "vitest";
import { REFUND, reply, WITHDRAW } from "../conversation/desk.js";
import { startDesk } from "../server/desk.js";
import { CONFIRMED, startShop } from "../server/shop.js";
import { gate } from "../support/apps.js";

const info = { name: "test", version: "1" };
const VERSIONS = {
  1: { make: () => new Client(info), Transport: StreamableHTTPClientTransport, skipped: [undefined] },
  2: {
    make: () => new v2.Client(info, { versionNegotiation: { mode: "auto" } }),
    Transport: v2.StreamableHTTPClientTransport,
    skipped: [],
  },
};

describe.each(Object.keys(VERSIONS))("the official client, version %s", (version) => {
  const { make, Transport, skipped } = VERSIONS[version];

  async function connect(url, key) {
    const client = make();
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(new Transport(new URL(`${url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    const use = (name, given, options) => client.callTool({ name, arguments: given }, ...skipped, options);
    return { client, use };
  }

  async function setUp(config = {}, roles = "requester") {
    const desk = await startDesk(config);
    return { ...desk, ...(await connect(desk.url, (await desk.as("ann", roles)).key)) };
  }

  it("lists each runnable as a tool, and hands a job to a team", async () => {
    const { client, use, app } = await setUp();
    const tools = Object.fromEntries((await client.listTools()).tools.map((one) => [one.name, one]));
    expect(tools.pay).toMatchObject({
      inputSchema: { required: ["cents"] },
      annotations: { readOnlyHint: false },
    });
    expect(tools.desk).toMatchObject({ inputSchema: { required: ["request"] } });
    expect(tools.inner).toBeUndefined();
    const { content, structuredContent } = await use("desk", { request: "Where is A-17?" });
    expect(content[0].text).toContain("It has shipped.");
    expect(await app.runs({ tenant: "acme" })).toMatchObject([
      { id: structuredContent.id, status: "done", requester: "ann", request: "Where is A-17?" },
    ]);
  });

  it("stops a write for approval, which even an admin cannot give here", async () => {
    const { use, as, paid } = await setUp({}, "admin");
    const { content, structuredContent } = await use("pay", { cents: 5 });
    const { id: run, status, asks } = structuredContent;
    expect([status, content[0].text]).toEqual(["waiting", expect.stringContaining("convoke_get_run")]);
    expect((await use("convoke_answer", { run, ask: asks[0].id, answer: "yes" })).isError).toBe(true);
    expect(paid).toEqual([]);
    await (await as("bo", "approver")).post(`/v1/asks/${asks[0].id}/approve`);
    expect((await use("convoke_get_run", { run })).structuredContent).toMatchObject({
      status: "done",
      output: 5,
    });
    expect(paid).toEqual([5]);
  });

  it("goes on in a result's thread, where a change of mind stops a refund and staff can answer", async () => {
    const { url, ann, max, inbox } = await startShop([REFUND, WITHDRAW, reply("Dropped.")]);
    const { use } = await connect(url, ann.key);
    const first = await use("shop", { request: "Refund A1." });
    const { id: run, thread } = first.structuredContent;
    expect(first.content[0].text).toContain(JSON.stringify({ thread }));
    await use("shop", { request: "Never mind.", thread });
    expect(await inbox()).toEqual([]);
    expect((await use("convoke_get_run", { run })).content[0].text).toContain("was withdrawn");
    await max.post(`/v1/threads/${thread}/take-over`);
    const { id, stopped } = (await use("shop", { request: "Hello?", thread })).structuredContent;
    await max.post(`/v1/threads/${thread}/post`, { text: "Max here." });
    expect(stopped).toEqual({ why: "staff", by: "max" });
    expect((await use("convoke_get_run", { run: id })).content[0].text).toContain("max (staff): Max here.");
  });

  it("shows a confirmation, and takes only a plain yes or no for it", async () => {
    const { url, ann, refunded } = await startShop([REFUND, "Done."], CONFIRMED);
    const { use } = await connect(url, ann.key);
    const { content, structuredContent } = await use("shop", { request: "Refund A1." });
    expect(content[0].text).toMatch(/Refund order A1.*Only the user can confirm/s);
    const given = { run: structuredContent.id, ask: structuredContent.asks[0].id };
    expect([(await use("convoke_answer", { ...given, answer: "yes, but 10" })).isError, refunded]).toEqual([
      true,
      [],
    ]);
    expect((await use("convoke_answer", { ...given, answer: "yes" })).content[0].text).toBe("Done.");
    expect(refunded).toEqual(["A1"]);
  });

  it("passes on the answer to a question, and hides the run from other users and tenants", async () => {
    const { use, url, as } = await setUp();
    const { id: run, asks } = (await use("curious", { request: "Help." })).structuredContent;
    const given = { run, ask: asks[0].id, answer: "A-17" };
    for (const other of [await as("eve", "requester"), await as("ann", "admin", { tenant: "other" })]) {
      const { structuredContent } = await (await connect(url, other.key)).use("convoke_answer", given);
      expect(structuredContent.error.code).toBe("not-found");
    }
    expect((await use("convoke_answer", given)).content[0].text).toMatch(/You said .*A-17/);
  });

  it("reports progress, and cancels a run", async () => {
    const heard = gate();
    const slow = tool({ name: "slow", effect: "read", run: () => heard.passed });
    const job = flow({ name: "job" }).step("a", slow).returns("a");
    const { use } = await setUp({ runs: [job] });
    const onprogress = ({ message }) => message === "slow: running" && heard.open(message);
    expect((await use("job", { request: 1 }, { onprogress })).content[0].text).toBe("slow: running");
    const { id: run } = (await use("parcel", { request: {} })).structuredContent;
    expect((await use("convoke_cancel_run", { run })).structuredContent.status).toBe("cancelled");
  });

  it("gives bad input and a failed run as errors that a model can read", async () => {
    const { use, url } = await setUp();
    const error = (text) => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });
    expect(await use("pay", { cents: "five" })).toMatchObject(error("cents"));
    expect(await use("broken", { request: "A" })).toMatchObject(error("No such order."));
    await expect(use("inner", {})).rejects.toThrow('no tool "inner"');
    await expect(connect(url, "cvk_wrong")).rejects.toThrow();
  });
});

it("acknowledges a subscription with nothing to listen for, and ends it", async () => {
  const { url, as } = await startDesk();
  const requestInit = { headers: { authorization: `Bearer ${(await as("ann", "requester")).key}` } };
  const client = VERSIONS[2].make();
  await client.connect(new v2.StreamableHTTPClientTransport(new URL(`${url}/mcp/`), { requestInit }));
  onTestFinished(() => client.close());
  const subscription = await client.listen({ toolsListChanged: true });
  expect(subscription.honoredFilter).toEqual({});
  expect(await subscription.closed).toBe("graceful");
});

it("takes requests from pages only on loopback, the hub's own host and those listed", async () => {
  const config = { hub: { url: "https://hub.example" }, server: { mcpOrigins: ["chat.example"] } };
  const ann = await (await startDesk(config)).as("ann", "requester");
  const accept = "application/json, text/event-stream";
  const ping = async (origin) =>
    (
      await ann.post(
        "/mcp",
        { jsonrpc: "2.0", id: 1, method: "ping" },
        { origin, accept, "content-type": "application/json" },
      )
    ).status;
  const allowed = ["http://localhost:6274", "https://hub.example", "https://chat.example"];
  expect(await Promise.all(allowed.map(ping))).toEqual([200, 200, 200]);
  expect(await Promise.all(["https://other.example", "null"].map(ping))).toEqual([403, 403]);
  expect((await ann.send("GET", "/mcp", undefined, { origin: "https://other.example" })).status).toBe(403);
});

it.each(["GET", "DELETE"])("answers %s with 405, since it keeps no stream or session", async (method) => {
  const ann = await (await startDesk()).as("ann", "requester");
  const response = await ann.raw("/mcp", { method });
  expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
});
