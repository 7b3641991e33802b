import { describe, expect, it } from "vitest";
import { expectRefusal, project } from "../support/cli.js";

const MODULE = `
import { scriptedModel } from "convoke/testing";
export const echo = scriptedModel(({ prompt }) => prompt);
export const forShop = ({ context, requester }) => \`Shop \${context.shop}, zone \${requester?.timeZone}.\`;
`;

function desk(instructions = "forShop", more = "") {
  const yaml = `module: ./desk.mjs\nmodels: { m: echo }\nagents:\n  clerk: { model: m, instructions: ${instructions} }\n${more}`;
  const { start, cli } = project({
    "convoke.yaml": yaml,
    "desk.mjs": MODULE,
    "south.json": '{"shop":"south"}',
  });
  const prompt = async (...args) => {
    const { stdout } = await start(["run", "clerk", "Hello", "--json", ...args], {
      env: { TZ: "Asia/Tokyo" },
    }).ended;
    return JSON.parse(stdout).output;
  };
  return { cli, prompt };
}

describe("a YAML project on the command line", () => {
  it("gives --context and --time-zone to the function that its instructions name", async () => {
    const { prompt } = desk();
    expect(
      await prompt("--context", '{"shop":"north"}', "--requester", "ann", "--time-zone", "Europe/Paris"),
    ).toMatch(/^Shop north, zone Europe\/Paris\..*Europe\/Paris time\)$/s);
    expect(await prompt("--context", "south.json")).toMatch(/^Shop south.*Asia\/Tokyo time\)$/s);
  });

  it("takes a word that names no function as text, and the config's zone for a run with no requester", async () => {
    const { prompt } = desk("Translate", "timeZone: Asia/Shanghai");
    expect(await prompt()).toMatch(/^Translate\n.*Asia\/Shanghai time\)$/s);
    expect(await prompt("--requester", "ann")).toMatch(/Asia\/Tokyo time\)$/);
  });

  it("refuses a mistyped function, zone or context", async () => {
    expectRefusal(await desk("forShpo").cli("run", "clerk", "Hi"), /names the function "forShpo".*"forShop"/);
    expectRefusal(await desk("forShop", "timeZone: Paris").cli("run", "clerk", "Hi"), "an IANA time zone");
    const { cli } = desk();
    expectRefusal(
      await cli("run", "clerk", "Hi", "--time-zone", "Paris"),
      "--time-zone takes an IANA time zone",
    );
    expectRefusal(await cli("run", "clerk", "Hi", "--context", '["north"]'), "--context takes a JSON object");
  });
});
