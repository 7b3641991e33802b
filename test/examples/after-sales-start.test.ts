import { exec } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { openShop } from "../../examples/after-sales/sqlite-shop.js";
import { tempDir } from "../support/apps.js";
import { startModelServer } from "../support/model-server.js";
import { SEED } from "./after-sales-support.js";

const START = JSON.parse(readFileSync("package.json", "utf8")).scripts.start;

/** A shell in the repository, where the desk keeps its state in a folder of the test's own. */
function terminal(settings = {}) {
  const dir = join(tempDir(), "售后 desk");
  const env = { ...process.env, CONVOKE_MODEL: "", SHOP_DATA: "", DESK_DIR: dir, ...settings };
  const statusOf = (order: string) => {
    const shop = openShop(join(dir, "shop.db"), SEED);
    onTestFinished(shop.close);
    return shop.order(order).status;
  };
  return { run: (command: string) => promisify(exec)(command, { env }), statusOf };
}

test("npm start settles the samples, and the command that it prints approves the large refund", async () => {
  const { run, statusOf } = terminal();
  const { stdout, stderr } = await run(START);
  expect(stderr).toBe("");
  expect(stdout.match(/Answer: /g)).toHaveLength(5);
  expect(stdout).toMatch(/skipped track_parcel[\s\S]*没有查到物流记录/);
  expect(stdout).toMatch(/bob_sample: What is your return policy\?\n {2}front: .*\[en\.md.*on-duty: Sorry/s);
  expect(stdout).toContain("set CONVOKE_MODEL");
  expect(["#W1001", "#W1002", "#W2001"].map(statusOf)).toEqual([
    "return requested",
    "delivered",
    "delivered",
  ]);

  const approved = await run(stdout.match(/node .* approve .*/)[0]);
  expect(approved.stdout).toContain("$749.00");
  expect(statusOf("#W2001")).toBe("return requested");

  const withoutAskId = (text: string) => text.replace(/approve \S+ --/, "");
  expect(withoutAskId((await run(START)).stdout)).toBe(withoutAskId(stdout));
});

test("with a model named, it also gives the tickets to that model (here a scripted server)", async () => {
  const plan = { tasks: [{ task_id: "t1", assignee: "questions", input: "$input" }], returns: "t1" };
  const input = { status: "nothing-asked", text: "From the \u001b[2Jserver.", rest: "" };
  const server = await startModelServer(({ body }) =>
    body.tools ? { calls: [{ name: "reply", input }] } : { json: plan },
  );
  onTestFinished(server.close);
  const { stdout } = await terminal({ CONVOKE_MODEL: "any", CONVOKE_BASE_URL: server.baseURL }).run(START);
  expect(stdout.match(/Answer: From the .*server\./g)).toHaveLength(3);
  expect(stdout).not.toContain("\u001b");
});

test("it takes another shop by path", async () => {
  const file = join(tempDir(), "db.json");
  writeFileSync(
    file,
    JSON.stringify({ ...SEED, orders: { "#W1002": SEED.orders["#W1002"] }, parcels: undefined }),
  );
  const { stdout } = await terminal({ SHOP_DATA: file }).run(START);
  expect(stdout.match(/Answer: .*/g)).toEqual([expect.stringContaining("#W1002 is open")]);
});

test.each([
  [{ SHOP_DATA: "nowhere.json" }, "nowhere.json is not a shop"],
  [{ CONVOKE_MODEL: "deepseek/deepseek-chat", DEEPSEEK_API_KEY: "" }, "DEEPSEEK_API_KEY"],
])("with %o it runs nothing, and exits 2 with the cause", async (settings, cause) => {
  const failure = await terminal(settings)
    .run(START)
    .catch((error) => error);
  expect(failure).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(cause) });
  expect(failure.stderr).not.toMatch(/^\s+at /m);
});
