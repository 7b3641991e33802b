import { readFileSync } from "node:fs";
import { loadProject } from "convoke";
import { expect, it } from "vitest";
import { openApp, tempStore } from "../support/apps.js";
import { contractModels } from "./contract-models.js";

it("returns a made-up quotation for rework, and negotiates a rating with its dissent (scripted models)", async () => {
  const { config } = await loadProject("examples/contract-review/convoke.yaml");
  const app = await openApp({ ...config, models: contractModels(), store: tempStore() });
  const run = await app.start(
    "review",
    JSON.parse(readFileSync("examples/contract-review/versions.json", "utf8")),
  );
  expect(await run.outcome()).toMatchObject({
    output: { changes: [{ after: "within 14 days" }], risk: "high" },
    dissent: [{ member: "finance", path: "review/rated/round-2.finance" }],
    sources: ["review/compared", "review/rated"],
  });
});
