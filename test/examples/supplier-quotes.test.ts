import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { quotes } from "../../examples/supplier-quotes/convoke.config.js";
import { runOnce } from "../support/apps.js";
import { quoteFiles, quoteModel } from "./quote-model.js";

it("ranks ten quotes in mixed formats, corrects a misreading, and reports a scan as unread (scripted model)", async () => {
  const main = quoteModel();
  const files = [...quoteFiles, { name: "scan.pdf", data: readFileSync("test/files/scan.pdf") }];
  const { outcome } = await runOnce(quotes, {}, { models: { main } }, { files });
  expect(outcome.output.ranking.map(({ totalUsd }) => totalUsd)).toEqual([
    4004, 4018, 4310, 4334, 4380, 4390, 4400, 4400, 4410, 4470,
  ]);
  expect(outcome.missing).toMatchObject([{ member: "scan.pdf", code: "unread" }]);
  expect(main.calls).toHaveLength(12);
  expect(main.calls.filter(({ prompt }) => prompt.includes("Alder Works"))).toHaveLength(2);
});
