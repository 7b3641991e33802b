import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { customer } from "../../examples/after-sales/customer.js";
import { createDesk } from "../../examples/after-sales/desk.js";
import { frontDoor } from "../../examples/after-sales/front.js";
import { TERMS_REQUESTS, TICKET_REQUESTS } from "../../examples/after-sales/requests.js";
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

it.each([
  ["Could you tell me your policy on refunds?", "classifier", "return_terms"],
  ["请问你们的换货规则是什么", "classifier", "return_terms"],
  ["Please cancel my order for the desk lamp", "classifier", "tickets"],
  ["帮我查一下我的订单到哪了", "classifier", "tickets"],
  ["Who won the football last night?", "model", "tickets"],
  ["今天天气怎么样", "model", "tickets"],
])("%s, which is no example, is settled by the %s", async (text, stage, choice) => {
  expect([...TERMS_REQUESTS, ...TICKET_REQUESTS]).not.toContain(text);
  const { returns, tickets } = createDesk(openShop(":memory:", readRecords(dataFile)));
  // Only the routing matters here, so the team's lead gets no usable plan.
  const desk = scriptedModel(() => ({ json: { choices: ["tickets"] } }));
  const start = { requester: customer(from) };
  const { run } = await runOnce(frontDoor(returns, tickets), text, { models: { desk } }, start);
  expect((await run.trace()).tasks[0].routing).toMatchObject({ stage, choice });
});

it.each([
  ["What is your return policy?", "en.md > Returns and exchanges"],
  ["退货政策是什么？", "zh.md > 退货与换货政策"],
])("%s is answered from the published terms, with no model", async (question, source) => {
  const { returns } = createDesk(openShop(":memory:", readRecords(dataFile)));
  const { outcome } = await runOnce(frontDoor(returns), question, {}, { requester: customer(from) });
  expect(outcome.citations).toMatchObject([{ source }]);
  expect(outcome.output).toBe(`${outcome.citations[0].text} [${source}]`);
});
