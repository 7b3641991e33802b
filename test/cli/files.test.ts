import { expect, it } from "vitest";
import { expectRefusal, project } from "../support/cli.js";

const FILES = {
  "convoke.config.mjs": `import { tool } from "convoke";
export default { runs: [tool({ name: "t", effect: "read", run: ({ files }, { file }) => files.map((one) => file(one).text) })] };`,
  "gbk.txt": Buffer.from("c2ddcba8", "hex"),
  "utf8.txt": "螺母",
};

it("--encoding is for every file, or for the one that it names", async () => {
  const { cli, json } = project(FILES);
  const both = ["run", "--file", "./gbk.txt", "--file", "utf8.txt", "--encoding"];
  expect((await json("run", "--file", "gbk.txt", "--encoding", "gbk")).value.output).toEqual(["螺栓"]);
  expect((await json(...both, "gbk.txt=gbk")).value.output).toEqual(["螺栓", "螺母"]);
  expectRefusal(await cli(...both, "gkb.txt=gbk"), "gkb.txt, which no --file attaches");
});
