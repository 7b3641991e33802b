import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, it } from "vitest";
import { tempDir } from "../support/apps.js";
import { launch, printed, ROOT } from "../support/cli.js";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

const READER = `import { tool } from "convoke";
export default { runs: [tool({ name: "reader", effect: "read", run: ({ files }, { file }) => file(files[0]).text })] };`;

async function succeed(cwd: string, command: string, ...args: string[]) {
  const { code, stdout, stderr } = await launch(cwd, command, args).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Packs a copy with no scripts, since they would rebuild dist/ under the tests that are using it. */
async function pack() {
  const copy = tempDir();
  const filter = (path: string) => !["node_modules", ".git"].includes(basename(path));
  cpSync(ROOT, copy, { recursive: true, filter });
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  return join(copy, (await succeed(copy, "npm", "pack", "--silent")).trim());
}

/** As npm would install it, but with its declared dependencies linked, which saves compiling SQLite. */
async function install(tarball: string) {
  const dir = tempDir();
  const modules = join(dir, "node_modules");
  const link = (target: string, name: string) => {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(target, join(modules, name));
  };
  mkdirSync(join(modules, "convoke"), { recursive: true });
  await succeed(dir, "tar", "-xzf", tarball, "--strip-components=1", "-C", "node_modules/convoke");
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"])
    link(join(ROOT, "node_modules", name), name);
  link(join("../convoke", manifest.bin.convoke), ".bin/convoke");
  return dir;
}

it("the packed package passes publint, and init gives projects that run and type-check", async () => {
  const tarball = await pack();
  await succeed(ROOT, "node_modules/.bin/publint", "run", tarball, "--strict");
  const dir = await install(tarball);
  const convoke = (...args: string[]) => succeed(dir, "node_modules/.bin/convoke", ...args);
  expect(printed(await convoke("init"), "Next")).toBe("npx convoke run");
  expect(await convoke("run")).toContain("refunded");
  await convoke("init", "in-yaml", "--yaml");
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(dir, "in-yaml/convoke.yaml"), "utf8"));
  expect(JSON.parse(readFileSync(join(dir, "in-yaml", schema), "utf8")).title).toBe("convoke.yaml");
  expect(await convoke("run", "--config", "in-yaml")).toContain("refunded");
  cpSync(join(ROOT, "test/package/types.ts"), join(dir, "types.mts"));
  const pdf = join(ROOT, "examples/supplier-quotes/quotes/样本金属.pdf");
  writeFileSync(join(dir, "reader.mjs"), READER);
  expect(await convoke("run", "--config", "reader.mjs", "--file", pdf)).toContain("钢支架单价");
  const strict = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node"];
  await succeed(dir, join(ROOT, "node_modules/.bin/tsc"), ...strict, "convoke.config.ts", "types.mts");
}, 180_000);
