import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { loadProject, mcpTools } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it, vi } from "vitest";
import { openApp, tempDir } from "../support/apps.js";

it("an agent uses the reference filesystem server from YAML, and its write waits for approval", async () => {
  const dir = tempDir();
  writeFileSync(join(dir, "note.txt"), "你好");
  const args = [resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), dir];
  const agents = { clerk: { model: "m", tools: ["fs_read_text_file", "fs_write_file"] } };
  writeFileSync(
    join(dir, "convoke.yaml"),
    JSON.stringify({ mcpServers: { fs: { command: process.execPath, args } }, agents }),
  );
  const reads = ["note.txt", "none.txt"].map((name) => ({
    name: "fs_read_text_file",
    input: { path: join(dir, name) },
  }));
  const written = join(dir, "out.txt");
  const model = scriptedModel([
    { calls: reads },
    { calls: [{ name: "fs_write_file", input: { path: written, content: "x" } }] },
    "Done.",
  ]);
  const app = await openApp({
    runs: (await loadProject(join(dir, "convoke.yaml"))).config.runs,
    models: { m: model },
  });
  const { asks } = await (await app.start("clerk", "Go.")).outcome();
  expect(model.calls[0].tools).toEqual([...agents.clerk.tools, "read_more", "reply"]);
  expect(model.calls[1].messages.slice(-2).map(({ text }) => JSON.parse(text))).toMatchObject([
    { content: "你好" },
    { error: { code: "tool-error" } },
  ]);
  expect([asks[0].kind, existsSync(written)]).toEqual(["approval", false]);
  await (await app.approve(asks[0].id, { by: "p" })).outcome();
  expect(readFileSync(written, "utf8")).toBe("x");
});

it("a server's list is read whole, it gets only its own environment, and it is restarted after it dies", async () => {
  vi.stubEnv("PARENT_SECRET", "x");
  const tools = await mcpTools({
    s: { command: process.execPath, args: ["test/connect/server.mjs"], env: { GIVEN: "1" } },
  });
  const app = await openApp({ runs: Object.values(tools) });
  expect((await (await app.start("s_die", {})).outcome()).asks).toMatchObject([
    { kind: "outcome-unknown", message: expect.stringContaining("Out of disk.") },
  ]);
  const names = (await (await app.start("s_env", {})).outcome()).output.split(" ");
  expect([names.includes("GIVEN"), names.includes("PARENT_SECRET")]).toEqual([true, false]);
});

it("a server that cannot be started is named", async () => {
  await expect(mcpTools({ s: { command: "no-such-program" } })).rejects.toThrow(
    'MCP server "s" did not list its tools',
  );
});

it("a server that fails to start gives its own cause, without its secret", async () => {
  const script = 'console.error("Bad key " + process.env.API_KEY); process.exit(1)';
  const env = { API_KEY: "sk-0123456789abcdef" };
  await expect(mcpTools({ s: { command: process.execPath, args: ["-e", script], env } })).rejects.toThrow(
    /standard error ends:\nBad key \[redacted\]$/,
  );
});
