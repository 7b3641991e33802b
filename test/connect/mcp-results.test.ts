import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, loadProject, mcpTools } from "convoke";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { bodyOf, mcpReply } from "../http/entrances.js";
import { runOnce, tempDir } from "../support/apps.js";
import { startPeer } from "../support/server.js";

const LONG = "1234567890123456789";

/** Writes "LONG" as a bare 64-bit number. */
function serve(result, tools = undefined, type = "application/json") {
  return startPeer(async (request, response) => {
    const reply = mcpReply(await bodyOf(request), () => ({ result }), tools);
    if (!reply) return response.writeHead(202).end();
    const text = JSON.stringify(reply).replaceAll('"LONG"', LONG);
    response.writeHead(200, { "content-type": type }).end(type.includes("json") ? text : `data: ${text}\n\n`);
  });
}

const said = (...texts) => texts.map((text) => ({ type: "text", text }));

async function outcomeOf(result, hi = {}) {
  const { far_hi } = await mcpTools({
    far: { url: await serve(result), tools: { hi: { effect: "read", ...hi } } },
  });
  return (await runOnce(far_hi, {})).outcome;
}

describe("a result with text and structured content", () => {
  it.each([
    [
      "keeps both",
      said("Only 2 of 90 are shown."),
      { rows: 2 },
      { rows: 2, text: "Only 2 of 90 are shown." },
    ],
    ["overwrites no field", said("Stale."), { text: "a", n: 1 }, { text: "a", n: 1, _text: "Stale." }],
    [
      "does not say its JSON twice",
      said('{ "b": 2, "a": 1 }', "Stale."),
      { a: 1, b: 2 },
      { a: 1, b: 2, text: "Stale." },
    ],
    [
      "does not say a wrapped list twice",
      said("x", '{"n":1}'),
      { result: ["x", { n: 1 }] },
      { result: ["x", { n: 1 }] },
    ],
    [
      "names links and pictures",
      [
        { type: "resource_link", uri: "file:///a.csv", name: "All rows" },
        { type: "image", data: "AA==", mimeType: "image/png" },
      ],
      { n: 1 },
      { n: 1, text: "[file:///a.csv: All rows]\n[image/png, not shown]" },
    ],
  ])("%s", async (_, content, structuredContent, output) => {
    expect((await outcomeOf({ content, structuredContent })).output).toEqual(output);
  });

  it("keeps both in an error", async () => {
    const { error } = await outcomeOf({
      isError: true,
      content: said("Locked."),
      structuredContent: { by: "ann" },
    });
    expect(error.message).toBe('{"by":"ann","text":"Locked."}');
  });

  it("still fits an `output` that allows only the structured fields", async () => {
    const output = z.strictObject({ rows: z.number() });
    const result = { content: said("Two."), structuredContent: { rows: 2 } };
    expect((await outcomeOf(result, { output })).output).toEqual({ rows: 2 });
  });
});

describe("a long id in a result keeps every digit", () => {
  it.each(["application/json", "text/event-stream"])("over HTTP, as %s", async (type) => {
    const url = await serve(
      { content: said(`{"id":${LONG}}`), structuredContent: { id: "LONG" } },
      undefined,
      type,
    );
    expect((await runOnce((await mcpTools({ far: { url } })).far_hi, {})).outcome.output).toEqual({
      id: LONG,
    });
  });

  it("over stdio, in a line of many chunks, from a tool whose schema has a 64-bit bound", async () => {
    const { raw_order } = await mcpTools({
      raw: { command: process.execPath, args: ["test/connect/raw-server.mjs"] },
    });
    expect((await runOnce(raw_order, { n: 1 })).outcome.output).toEqual({
      note: "退".repeat(100_000),
      id: LONG,
    });
  });
});

describe("a server with flawed tools", () => {
  const taking = (name, n) => ({ name, inputSchema: { type: "object", properties: { n } } });
  const tools = [
    taking("old", {
      type: "number",
      minimum: 0,
      exclusiveMinimum: true,
      maximum: 9,
      exclusiveMaximum: false,
    }),
    taking("broken", { type: "money" }),
    taking("lost", { $ref: "#/$defs/absent" }),
    { name: "bare", description: null, inputSchema: {}, annotations: null, outputSchema: { type: "wrong" } },
    taking("a.b", {}),
    taking("a_b", {}),
  ];
  const result = { content: said("Done.") };

  it("takes a bound in the style of draft-04", async () => {
    const { far_old } = await mcpTools({ far: { url: await serve(result, tools) } });
    expect((await runOnce(far_old, { n: 9 })).outcome.output).toBe("Done.");
    await expect(runOnce(far_old, { n: 0 })).rejects.toThrow("must be > 0");
  });

  it("fails only what uses one, and names the remedy", async () => {
    const url = await serve(result, tools);
    const using = async (name, overrides = {}) => {
      const file = join(tempDir(), "convoke.yaml");
      const flows = { work: { steps: [{ name: "only", run: name }], returns: "only" } };
      writeFileSync(file, JSON.stringify({ mcpServers: { far: { url, tools: overrides } }, flows }));
      const { config } = await loadProject(file);
      await check(config);
      return (await runOnce(config.runs[0], {})).outcome.output;
    };
    expect(await using("far_bare")).toBe("Done.");
    for (const name of ["broken", "lost"])
      await expect(using(`far_${name}`)).rejects.toThrow(`an "input" of your own, under "tools.${name}"`);
    await expect(using("far_a_b")).rejects.toThrow("two MCP tools");
    expect(await using("far_broken", { broken: { input: { type: "object" } } })).toBe("Done.");
  });
});
