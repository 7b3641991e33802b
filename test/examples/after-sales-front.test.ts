import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { customer } from "../../examples/after-sales/customer.js";
import { createDesk } from "../../examples/after-sales/desk.js";
import { frontDoor } from "../../examples/after-sales/front.js";
import { SAMPLES } from "../../examples/after-sales/samples.js";
import { dataFile } from "../../examples/after-sales/settings.js";
import { openShop, readRecords } from "../../examples/after-sales/sqlite-shop.js";
import { runOnce } from "../support/apps.js";

const [{ from, request }] = SAMPLES.returns;

it.each([
  ["a return form", request, "returns", []],
  ["a question about the terms", "退货政策是什么？", "return_terms", []],
  [
    "other text, by a scripted model,",
    "Can I get money back at all?",
    "return_terms",
    [{ json: { choices: ["return_terms"] } }],
  ],
])("the front door sends %s to the right member", async (_, input, member, steps) => {
  const { returns, tickets } = createDesk(openShop(":memory:", readRecords(dataFile)));
  const desk = scriptedModel(steps);
  const { outcome } = await runOnce(
    frontDoor(returns, tickets),
    input,
    { models: { desk } },
    { requester: customer(from) },
  );
  expect([outcome.status, outcome.chain[0].member]).toEqual(["done", member]);
  desk.assertDone();
});
