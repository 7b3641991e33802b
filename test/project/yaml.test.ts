import { join } from "node:path";
import { check } from "convoke";
import { scriptedModel } from "convoke/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { loadProject, storeOf } from "../../src/project/load.js";
import { openApp } from "../support/apps.js";
import { project } from "../support/cli.js";

const MODULE = `
import { tool } from "convoke";
export const echo = (input) => input;
export const double = (n) => n * 2;
export const firstItem = ({ input }) => input.items[0];
export const total = ({ all }) => all.reduce((sum, n) => sum + n, 0);
export const isEven = (n) => n % 2 === 0 || "It is odd.";
export const Count = { type: "integer" };
export const readyMade = tool({ name: "ready_made", effect: "read", run: () => "ready" });
`;
const TOOLS = "module: module.ts\ntools:\n  echo: { effect: read, run: echo }\n";

function load(yaml: string | Buffer) {
  return loadProject(project({ "convoke.yaml": yaml, "module.ts": MODULE }).dir);
}

async function outputOf(yaml: string, name: string, input: unknown = null) {
  const app = await openApp((await load(yaml)).config);
  const { output, error } = await (await app.start(name, input)).outcome();
  return output ?? error;
}

/** The first fault that loading and checking find, from the file's name on. */
async function faultOf(yaml: string | Buffer) {
  const error = await load(yaml).then(
    ({ config, locate }) => check(config).then(() => undefined, locate),
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code: "bad-config" });
  return error.message.slice(error.message.indexOf("convoke.yaml"));
}

describe("a YAML project", () => {
  it("runs a chain for each item, with a condition", async () => {
    const yaml = `${TOOLS}  double: { effect: read, run: double }
flows:
  some:
    steps:
      - { name: first, run: echo, items: $input }
      - { name: second, run: double, follows: first, where: "!$first.@.skip", input: $item.n }
    returns: { doubled: $second, all: $first.*.n }
`;
    const items = [false, true, false].map((skip, at) => ({ n: at + 1, skip }));
    expect(await outputOf(yaml, "some", items)).toEqual({ doubled: [2, 6], all: [1, 2, 3] });
  });

  it("gives an agent a look-up, through its view", async () => {
    const yaml = `${TOOLS}  look: { effect: read, run: echo, view: double }
agents:
  helper: { model: m, given: { twice: look } }
`;
    const m = scriptedModel([({ prompt }) => prompt]);
    const app = await openApp({ ...(await load(yaml)).config, models: { m } });
    expect((await (await app.start("helper", 21)).outcome()).output).toContain(
      '<data from="twice">42</data>',
    );
  });

  it("runs a flow of references, functions, conditions and an each", async () => {
    const yaml = `${TOOLS}  double: { effect: read, run: double, input: Count }
flows:
  sum:
    steps:
      - { name: all, run: double, items: $input.items }
      - { name: first, run: echo, input: firstItem }
      - { name: never, run: echo, when: $input.absent }
      - { name: words, run: echo, input: just some words }
    returns: { all: $all, first: $first, never: $never, words: $words }
  summed:
    steps: [{ name: all, run: double, items: $input }]
    returns: total`;
    expect(await outputOf(yaml, "sum", { items: [1, 2] })).toEqual({
      all: [2, 4],
      first: 1,
      words: "just some words",
    });
    expect(await outputOf(yaml, "summed", [1, 2])).toBe(6);
    await expect(outputOf(yaml, "double", "two")).rejects.toMatchObject({ code: "bad-input" });
  });

  it("takes a panel with its arbiter, and checks that are functions or runnables", async () => {
    const yaml = `${TOOLS}  double: { effect: read, run: double }
  even: { effect: read, run: echo, checks: [isEven], reworks: 0 }
  reviewed: { effect: read, run: echo, checks: [readyMade] }
panels:
  vote: { members: [echo, double], arbiter: ready_made }`;
    expect(await outputOf(yaml, "vote", 1)).toBe("ready");
    expect(await outputOf(yaml, "even", 2)).toBe(2);
    expect(await outputOf(yaml, "even", 1)).toMatchObject({ message: expect.stringContaining("It is odd.") });
    const reviewed = (await load(yaml)).config.runs.find(({ name }) => name === "reviewed");
    expect(reviewed.parts.map(({ name }) => name)).toEqual(["ready_made"]);
  });

  it("can name a runnable that its module exports, and then offers only what runs lists", async () => {
    const yaml = `${TOOLS}runs: [ready_made]`;
    expect(await outputOf(yaml, "ready_made")).toBe("ready");
    await expect(outputOf(yaml, "echo")).rejects.toMatchObject({ code: "not-found" });
  });

  it("shares settings through anchors, and takes a definition that comes later", async () => {
    const { config } = await load(`x-read: &read { effect: read, run: echo, timeout: 5s }
module: module.ts
waits:
agents: { clerk: { model: ollama/any, tools: [echo] } }
tools: { echo: { <<: *read } }`);
    expect(config.runs.map(({ name }) => name)).toEqual(["clerk", "echo"]);
    expect(config.runs[0].parts[0]).toBe(config.runs[1]);
    expect(config.runs[1].spec).toMatchObject({ timeoutMs: 5000 });
  });

  it("fills in variables in models' settings, and not in what a model is shown", async () => {
    vi.stubEnv("CONVOKE_TEST_NAME", "qwen3");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { config } =
      await load(`models: { a: "ollama/\${CONVOKE_TEST_NAME}", b: { model: "\${CONVOKE_UNSET:-ollama/b}" } }
agents: { clerk: { model: a, instructions: "\${CONVOKE_TEST_NAME}" } }`);
    expect(config.models).toEqual({ a: "ollama/qwen3", b: { model: "ollama/b" } });
    expect(config.runs[0].spec).toMatchObject({ instructions: `\${CONVOKE_TEST_NAME}` });
  });

  it("fills in the variables of a store, a webhook and a remote's address, but not its description", async () => {
    const secret = `whsec_${"A".repeat(32)}`;
    const { dir } = project({
      ".env": `CONVOKE_TEST_DB=postgres://db.example/runs\nCONVOKE_TEST_SECRET=${secret}`,
      "convoke.yaml": `store: \${CONVOKE_TEST_DB}
server: { webhooks: [{ url: "https://hooks.example", secret: "\${CONVOKE_TEST_SECRET}" }] }
remotes:
  far: { url: "https://far.example", secret: "\${CONVOKE_TEST_SECRET}", description: "\${CONVOKE_TEST_SECRET}" }`,
    });
    expect(await storeOf(join(dir, "convoke.yaml"))).toBe("postgres://db.example/runs");
    const { config } = await loadProject(dir);
    expect(config).toMatchObject({ store: "postgres://db.example/runs", server: { webhooks: [{ secret }] } });
    expect(JSON.stringify(config.runs[0].spec)).not.toContain(secret);
  });

  it("keeps its store beside the file", async () => {
    const { dir } = project({ "a.yml": "limits: { tokens: 5 }", "b.yml": "store: data/b.db" });
    expect((await loadProject(join(dir, "a.yml"))).config.store).toBe(join(dir, ".convoke/runs.db"));
    expect((await loadProject(join(dir, "b.yml"))).config.store).toBe(join(dir, "data/b.db"));
  });
});

describe("a fault in a YAML project gives its line and column, cause and fix", () => {
  const bomb = Array.from({ length: 12 }, (_, i) => `x-${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join(
    "\n",
  );
  it.each(
    [
      [
        `${TOOLS}agents:\n  policy:\n    model: m\n    tools: [ecko]`,
        '7:13  agent "policy" lists the tool "ecko", which is not defined. Did you mean "echo"?',
      ],
      [
        `${TOOLS}  b:\n    efect: read`,
        '5:5  tool "b" has the unknown option "efect". Did you mean "effect"?',
      ],
      [`${TOOLS}  b:\n    effect: raed\n    run: echo`, '5:13  tool "b" has "raed" for "effect"'],
      [`${TOOLS}  b:\n    run: echo`, '4:3  tool "b" needs "effect"'],
      [`${TOOLS}  b:\n    run: duble`, 'module.ts exports no such function. Did you mean "double"?'],
      [`${TOOLS}  b:\n    approval: yes`, "write true or false"],
      [`${TOOLS}  b:\n    input: { type: strng }`, '5:5  tool "b": "input" is not a valid JSON Schema'],
      [
        "tools:\n  b: { run: echo }",
        '2:13  tool "b" names the function "echo" for "run", but the config has no "module"',
      ],
      [`${TOOLS}  echo: {}`, '4:3  "echo" is defined twice'],
      [
        `${TOOLS}  ready_made: {}`,
        '4:3  Two things are named "ready_made": this tool, and the one in module.ts',
      ],
      [`${TOOLS}agent: {}`, '4:1  The config has the unknown option "agent". Did you mean "agents"?'],
      ["tools:\n  - name: a", '1:1  The config has a list for "tools", which takes a mapping'],
      [
        "teams:\n  a: { members: [b] }\n  b: { members: [a] }",
        '3:18  team "b" is a part of itself: a -> b -> a',
      ],
      [
        `${TOOLS}flows:\n  f:\n    steps:\n      - { name: a, run: echo, input: $b.x }\n    returns: a`,
        '7:38  flow "f": step "a" needs "b", which is not an earlier step',
      ],
      [`${TOOLS}flows:\n  f:\n    steps:\n      - { run: echo }`, '7:9  flow "f" has a step with no "name"'],
      [`${TOOLS}teams:\n  t: { members: [echo] }`, '5:3  team "t" has no lead'],
      ["agents:\n  a:\n    model: smart", '3:12  agent "a": Model "smart" is not among'],
      [
        "models:\n  m: deepseak/chat\nagents:\n  a: { model: m }",
        '2:6  agent "a": Model "m" names the unknown provider',
      ],
      [`models:\n  m: \${CONVOKE_UNSET}`, '2:6  Model "m" uses the variable CONVOKE_UNSET, which is not set'],
      [
        `${TOOLS}  b: { checks: [isEvan] }`,
        'lists the check "isEvan", which is not defined. Did you mean "isEven"?',
      ],
      ["tenants:\n  acme: { dailyUsd: -1 }", '2:21  The config has -1 for "tenants.acme.dailyUsd"'],
      ["accounts:\n  shop: {}", '2:3  The config needs "accounts.shop.credential"'],
      ["limits:\n  tokens: 40k", '2:11  The config has "40k" for "limits.tokens"'],
      ["module: gone.mjs", "1:9  The module gone.mjs does not exist"],
      ["tools:\n\ta: {}", "2:1  This line is indented with a tab"],
      ["store:\u00A0a.db\ntools: {}", "no-break or full-width space"],
      ["store：a.db\ntools: {}", "full-width or curly punctuation"],
      ["x-zip: 01234", "1:8  As a number, 01234 would lose digits"],
      ["tools: *base", '1:8  "*base" names no anchor'],
      [`x-0: &a0 [lol]\n${bomb}`, "Its aliases expand more than 1000 times"],
      ["tools: &a { b: *a }", "circular"],
      ["", "1:1  The config must be a mapping"],
    ].map(([yaml, message]) => [message, yaml]),
  )("%s", async (message, yaml) => {
    expect(await faultOf(yaml)).toContain(message);
  });

  it("failure 5: a tool and an agent with one name are refused, naming both", async () => {
    const fault = await faultOf(`${TOOLS}agents:\n  echo: { model: m }`);
    expect(fault).toMatch(
      /^convoke\.yaml:5:3 {2}Two things are named "echo": this agent, and the tool at .*convoke\.yaml:3:3/,
    );
  });
});
