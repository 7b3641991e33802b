import { spawnSync } from "node:child_process";

/** Each runs in a process of its own, so that none warms up or weighs on another. */
const BENCHMARKS = [
  "engine",
  "waiting",
  "server",
  "console",
  "features",
  "files",
  "search",
  "threads",
  "cluster",
];

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !BENCHMARKS.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${BENCHMARKS.join(", ")}.`);
  process.exit(2);
}
for (const name of chosen.length > 0 ? chosen : BENCHMARKS) {
  console.log(`\n# ${name}`);
  const { status } = spawnSync(process.execPath, ["--expose-gc", "--import", "tsx", `bench/${name}.ts`], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
