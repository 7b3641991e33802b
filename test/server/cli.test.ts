import { expect, it } from "vitest";
import { expectRefusal, project } from "../support/cli.js";
import { client } from "../support/server.js";

const config = (server = {}) => `
import { existsSync } from "node:fs";
import { tool } from "convoke";
const slow = tool({ name: "slow", effect: "once", approval: false, async run() {
  console.log("holding");
  while (!existsSync("released")) await new Promise((resolve) => setTimeout(resolve, 10));
  return "landed";
} });
export default { runs: [slow], server: ${JSON.stringify(server)} };`;

async function serve(files) {
  const serving = files.start(["serve", "--port", "0"]);
  await serving.shows("To make a key");
  await serving.shows("Serving on");
  const url = /Serving on (\S+)/.exec(serving.seen.stdout)[1];
  return { ...serving, url, key: /\/#key=(\S+)/.exec(serving.seen.stdout)?.[1] };
}

it("serves on loopback, prints a sign-in link once, and drains on SIGTERM", async () => {
  const files = project({ "convoke.config.mjs": config() });
  const first = await serve(files);
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const admin = client(first.url, first.key);
  await admin.post("/v1/runs", { name: "slow", id: "r1" });
  await first.shows("holding");
  const stream = await admin.watch("/v1/runs/r1/events");
  first.child.kill("SIGTERM");
  await stream.all();
  files.write("released", "");
  const { code, stderr } = await first.ended;
  expect([code, stderr.includes('"run":"r1"'), stderr.includes(first.key)]).toEqual([0, true, false]);

  const second = await serve(files);
  expect(second.key).toBeUndefined();
  const { body } = await client(second.url, first.key).get("/v1/runs/r1?wait=30");
  expect(body).toMatchObject({ status: "done", output: "landed", asks: [] });
});

it("makes, lists and revokes keys, before the first start and while it serves", async () => {
  const files = project({ "convoke.config.mjs": config() });
  const grants = ["--role", "approver", "--role", "viewer", "--scopes", "a, b", "--groups", "leads"];
  const { key, id } = (await files.json("key", "create", "--tenant", "acme", "--user", "bo", ...grants))
    .value;
  const serving = await serve(files);
  const bo = client(serving.url, key);
  const me = {
    tenant: "acme",
    user: "bo",
    roles: ["approver", "viewer"],
    scopes: ["a", "b"],
    groups: ["leads"],
  };
  expect([(await bo.get("/v1/me")).body, serving.key]).toEqual([me, undefined]);
  const { stdout } = await files.cli("key", "list");
  expect([stdout.includes(id), stdout.includes(key)]).toEqual([true, false]);
  expect((await files.cli("key", "revoke", id)).code).toBe(0);
  expect((await bo.get("/v1/me")).status).toBe(401);
});

it("refuses bad usage and bad settings with their cause", async () => {
  const faulty = project({ "convoke.config.mjs": config({ maxStreams: 0 }) });
  expectRefusal(await faulty.cli("serve", "--port", "0"), /convoke\.config\.mjs.*maxStreams/s);
  const files = project({ "convoke.config.mjs": config({}) });
  expectRefusal(await files.cli("serve", "--port", "http"), "0 to 65535");
  expectRefusal(await files.cli("key", "create", "--user", "bo", "--role", "boss"), '"viewer"');
  expectRefusal(await files.cli("key", "revoke", "nothing"), "No key has that id");
});
