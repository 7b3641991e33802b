import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { mcpTools } from "convoke";
import { expect, it } from "vitest";
import { z } from "zod";
import { startDesk } from "../server/desk.js";
import { openApp, runOnce } from "../support/apps.js";
import { startPeer } from "../support/server.js";

const TOKEN = "token-0123456789abcdef";
const headers = { authorization: `Bearer ${TOKEN}` };

/** The official SDK's server, with a session for each client. */
async function startCrm(forgotten = 404) {
  const sessions = new Map();
  const notes = [];
  const url = await startPeer(async (request, response) => {
    if (request.headers.authorization !== headers.authorization)
      return response.writeHead(401).end("No entry.");
    const id = request.headers["mcp-session-id"];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(forgotten).end();
    const server = new McpServer({ name: "crm", version: "1" });
    const said = (text) => ({ content: [{ type: "text", text }] });
    server.registerTool("whoami", { annotations: { readOnlyHint: true } }, () => said(`客户 ${TOKEN}`));
    server.registerTool("note", { inputSchema: { text: z.string() } }, ({ text }) =>
      said(`#${notes.push(text)}`),
    );
    const charge = (result) => () => notes.push("charged") && result;
    server.registerTool("shapeless", { outputSchema: { id: z.string() } }, charge(said("No id.")));
    server.registerTool("garbled", {}, charge({ content: [{ type: "text", text: 7 }] }));
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (session) => sessions.set(session, transport),
      onsessionclosed: (session) => sessions.delete(session),
    });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return { url, sessions, notes };
}

it("calls a server with its headers, keeps them out of results, and ends each session", async () => {
  const { url, sessions } = await startCrm();
  const app = await openApp({ runs: Object.values(await mcpTools({ crm: { url, headers } })) });
  expect(sessions.size).toBe(0);
  expect((await (await app.start("crm_whoami", {})).outcome()).output).toBe("客户 [redacted]");
  expect(sessions.size).toBe(1);
  await app.close();
  expect(sessions.size).toBe(0);
});

it.each([404, 400])(
  "makes a write once, and asks nobody, when a forgotten session gets a %i",
  async (status) => {
    const { url, sessions, notes } = await startCrm(status);
    const app = await openApp({ runs: Object.values(await mcpTools({ crm: { url, headers } })) });
    await (await app.start("crm_note", { text: "before" })).outcome();
    sessions.clear();
    expect((await (await app.start("crm_note", { text: "after" })).outcome()).output).toBe("#2");
    expect(notes).toEqual(["before", "after"]);
  },
);

it("asks nobody about arguments that the server refuses", async () => {
  const { url, notes } = await startCrm();
  const { crm_note } = await mcpTools({
    crm: { url, headers, tools: { note: { input: { type: "object" } } } },
  });
  const { outcome } = await runOnce(crm_note, { text: 7 });
  expect([outcome.error?.code, notes]).toEqual(["refused", []]);
});

it.each(["crm_shapeless", "crm_garbled"])(
  'asks about %s, which ran though its server says "invalid params"',
  async (name) => {
    const { url, notes } = await startCrm();
    const { outcome } = await runOnce((await mcpTools({ crm: { url, headers } }))[name], {});
    expect([outcome.asks[0]?.kind, notes]).toEqual(["outcome-unknown", ["charged"]]);
  },
);

it("says why a server turned it away", async () => {
  await expect(mcpTools({ crm: { url: (await startCrm()).url } })).rejects.toThrow(/"crm" did not list.*401/);
});

it("uses a server that keeps no sessions", async () => {
  const desk = await startDesk();
  const authorization = `Bearer ${(await desk.as("ann", "requester")).key}`;
  const { far_echo } = await mcpTools({ far: { url: `${desk.url}/mcp`, headers: { authorization } } });
  const app = await openApp({ runs: [far_echo] });
  expect((await (await app.start(far_echo, { request: "hi" })).outcome()).output).toMatchObject({
    output: "hi",
  });
});
