import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { check, loadProject } from "convoke";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { projectSchema } from "../../schema/project.js";
import { tempDir } from "../support/apps.js";

const read = (path) => readFileSync(path, "utf8");
const shipped = JSON.parse(read("convoke.schema.json"));
const validate = new Ajv({ strictTypes: false, strictRequired: false }).compile(shipped);

it("is what the rules generate. If not, run: npm run schema", () => {
  expect(shipped).toEqual(projectSchema());
});

const under = (folder, pattern) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path));
const projects = ["examples", "templates"].flatMap((folder) => under(folder, /convoke\.ya?ml$/));
const shown = ["README.md", ...under("docs", /\.md$/), ...under("examples", /\.md$/)].flatMap((page) =>
  [...read(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => [page, text]),
);
const isProject = ([, text]) => /^[\w-]+:/m.test(text) && !/^(cases|services):/m.test(text);

it.each([...projects.map((path) => [path, read(path)]), ...shown].filter(isProject))(
  "accepts %s",
  (_, text) => {
    validate(parse(text, { merge: true }));
    expect(validate.errors).toBeNull();
  },
);

/** Every section, and each mapping that can stand within one. */
const WHOLE = parse(`
module: ./code.mjs
models:
  m: { baseURL: "http://127.0.0.1:1/v1", model: a, price: { input: 1, output: 2 }, concurrency: 2 }
embeddings:
  e: { baseURL: "http://127.0.0.1:1/v1", model: a }
accounts: { shop: { credential: fn } }
tenants: { acme: { dailyTokens: 1000 } }
limits: { tokens: 1000 }
hub: { url: "http://127.0.0.1:1" }
server: { maxStreams: 2, oidc: { issuer: "https://id.example", audience: a, claims: { user: sub } } }
schedules: { daily: { run: look, cron: "0 9 * * *", timezone: UTC } }
tools:
  look: { effect: read, run: fn, cache: { for: 1h }, guards: { input: fn }, bid: { confidence: 1 } }
  post: { url: "http://127.0.0.1:1/x", method: POST, approval: { to: lead, within: 1h }, retries: 1 }
remotes: { far: { a2a: "http://127.0.0.1:1", timeout: 5m } }
agents: { clerk: { model: m, tools: [look], questions: { to: ann }, checks: [fn], maxTurns: 3 } }
waits: { pause: { for: 1s } }
flows:
  job:
    steps: [{ name: a, run: look, optional: true }, { name: b, run: look, items: $a, concurrency: 2 }]
    returns: b
teams: { desk: { lead: { model: m }, members: [clerk], escalation: { to: ann }, onDoubt: ask } }
panels: { jury: { members: [clerk, look], decide: unanimous } }
routers: { front: { members: [clerk], embeddings: e, rules: [{ to: clerk, keywords: [help] }] } }
`);

/** Copies of a value, each with one slip: an unknown key, or a list in place of a scalar. */
function* slips(value, at = "") {
  if (typeof value !== "object") return yield [`${at} as a list`, [[]]];
  const isList = Array.isArray(value);
  if (!isList) yield [`${at}.unknown`, { ...value, unknown: 7 }];
  for (const [key, item] of Object.entries(value)) {
    for (const [where, changed] of slips(item, `${at}.${key}`))
      yield [where, isList ? value.with(Number(key), changed) : { ...value, [key]: changed }];
  }
}

it("agrees with the loader on a whole project, and on each slip in it", async () => {
  const dir = tempDir();
  writeFileSync(join(dir, "code.mjs"), "export const fn = () => true;");
  const refusal = async (project) => {
    writeFileSync(join(dir, "convoke.yaml"), JSON.stringify(project));
    return loadProject(join(dir, "convoke.yaml"))
      .then(({ config }) => check(config))
      .then(() => undefined, String);
  };
  expect([await refusal(WHOLE), validate(WHOLE)]).toEqual([undefined, true]);
  const disputed = [];
  for (const [where, project] of slips(WHOLE)) {
    if (validate(project) !== !(await refusal(project)))
      disputed.push(`${where}: the schema says ${validate(project)}`);
  }
  expect(disputed).toEqual([]);
});
