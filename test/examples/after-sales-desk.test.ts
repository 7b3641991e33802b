import { scriptedModel } from "convoke/testing";
import { describe, expect, test } from "vitest";
import { customer, READ } from "../../examples/after-sales/customer.js";
import { openDesk, SEED } from "./after-sales-support.js";

const kettle = { order_id: "#W1001", item_ids: ["101"], reason: "It leaks.", language: "en" };
const telescope = { ...kettle, order_id: "#W2001", item_ids: ["201"] };

describe("the returns team", () => {
  test("opens a return with no model call, and answers in the request's language", async () => {
    const { shop, ask } = await openDesk();
    const outcome = await ask("alice_example", "returns", { ...kettle, language: "zh" });
    expect(outcome).toMatchObject({ status: "done", missing: [], usage: { modelCalls: 0 } });
    expect(outcome.output.reply).toContain("39.90 美元退至 credit_card_1");
    expect(shop.order("#W1001")).toMatchObject({ status: "return requested", return_items: ["101"] });
  });

  test("goes on without the carrier, and says what is missing", async () => {
    const { ask } = await openDesk();
    const outcome = await ask("li_si", "returns", { ...kettle, order_id: "#W4001", item_ids: ["402"] });
    expect(outcome.missing).toMatchObject([{ member: "track_parcel", code: "parcel-not-found" }]);
    expect(outcome.output.reply).toMatch(/is open.*could not get the delivery record/);
  });

  test("answers a request that the policy forbids, and changes nothing", async () => {
    const { shop, ask } = await openDesk();
    const outcome = await ask("alice_example", "returns", { ...kettle, refund_to: "paypal_1" });
    expect(outcome.output.reply).toContain("a refund goes to the method that paid");
    expect(shop.records()).toEqual(SEED);
  });

  test("answers for another customer's order as for one that does not exist", async () => {
    const { shop, ask } = await openDesk();
    const theirs = await ask("bob_sample", "returns", kettle);
    const nobodys = await ask("bob_sample", "returns", { ...kettle, order_id: "#W0" });
    expect(theirs.output.reply).toBe(nobodys.output.reply.replace("#W0", "#W1001"));
    expect(shop.records()).toEqual(SEED);
  });

  test("holds a large refund until the support lead approves it", async () => {
    const { shop, app, ask } = await openDesk();
    const { asks } = await ask("bob_sample", "returns", telescope);
    expect(asks).toMatchObject([
      { kind: "approval", to: "support-lead", message: expect.stringContaining("$749.00") },
    ]);
    expect(shop.records()).toEqual(SEED);
    const run = await app.approve(asks[0].id, { by: "lead" });
    expect((await run.outcome()).output.reply).toContain("$749.00");
    expect(shop.order("#W2001").status).toBe("return requested");
  });

  test("tells the customer of a return as its approver edited it", async () => {
    const records = structuredClone(SEED);
    records.users.bob_sample.payment_methods.gift_card_2 = {
      id: "gift_card_2",
      source: "gift_card",
      balance: 0,
    };
    const { shop, app, ask } = await openDesk(undefined, records);
    const { asks } = await ask("bob_sample", "returns", telescope);
    const edit = (payment_method_id) => ({ by: "lead", input: { ...asks[0].input, payment_method_id } });
    const run = await app.approve(asks[0].id, edit("gift_crad_2"));
    const [again] = (await run.outcome()).asks;
    expect(again.message).toContain("refused the arguments as lead edited them");
    await app.approve(again.id, edit("gift_card_2"));
    expect((await run.outcome()).output.reply).toContain("$749.00 to gift_card_2");
    expect(shop.order("#W2001").return_payment_method_id).toBe("gift_card_2");
  });

  test("never makes a large refund that was rejected", async () => {
    const { shop, app, ask } = await openDesk();
    const { asks } = await ask("bob_sample", "returns", telescope);
    const run = await app.reject(asks[0].id, { by: "lead", reason: "It was dropped." });
    expect(await run.outcome()).toMatchObject({ status: "failed", error: { code: "rejected" } });
    expect(shop.records()).toEqual(SEED);
  });
});

describe("the tools", () => {
  const { address } = SEED.users.bob_sample;
  const swap = { item_ids: ["101"], new_item_ids: ["102"], payment_method_id: "credit_card_1" };
  const giveBack = { order_id: "#W1001", item_ids: ["401", "101"], payment_method_id: "credit_card_1" };

  test.each([
    ["find_user_id_by_email", { email: "Alice.Example@example.com" }],
    ["find_user_id_by_name_zip", { first_name: "alice", last_name: "Example", zip: "00001" }],
    ["get_user_details", { user_id: "alice_example" }],
    ["get_order_details", { order_id: "#W1001" }],
    ["track_parcel", { order_id: "#W1001" }],
    ["cancel_pending_order", { order_id: "#W1003", reason: "no longer needed" }],
    ["return_delivered_order_items", giveBack],
    ["exchange_delivered_order_items", { order_id: "#W1001", ...swap }],
    ["modify_pending_order_items", { order_id: "#W1003", ...swap }],
    ["modify_pending_order_payment", { order_id: "#W1003", payment_method_id: "paypal_1" }],
    ["modify_pending_order_address", { order_id: "#W1003", ...address }],
    ["modify_user_address", { user_id: "alice_example", ...address }],
  ])("%s serves a record's owner, and nobody who claims to be", async (name, input) => {
    const { shop, ask } = await openDesk();
    const claim = ask("bob_sample", name, { ...input, customer: "alice_example" });
    // A guard's refusal comes from `start`, and a tool's own in the outcome.
    const error = await claim.then(({ error }) => error).catch((thrown) => thrown);
    expect(error.message).toMatch(/has no order|another account|not the details/);
    expect(shop.records()).toEqual(SEED);
    expect((await ask("alice_example", name, input)).status).toBe("done");
  });

  test("a return that is sent again gets the first receipt, which a stranger does not", async () => {
    const { ask } = await openDesk();
    const name = "return_delivered_order_items";
    const first = await ask("alice_example", name, giveBack);
    const again = await ask("alice_example", name, { ...giveBack, item_ids: ["101", "401"] });
    expect([first.output.refund, again.output]).toEqual([65, first.output]);
    await expect(ask("bob_sample", name, giveBack)).rejects.toThrow("has no order");
  });

  test("nobody is asked to approve a large refund that the shop would refuse", async () => {
    const { ask } = await openDesk();
    const outcome = await ask("bob_sample", "cancel_pending_order", {
      order_id: "#W2001",
      reason: "no longer needed",
    });
    expect(outcome).toMatchObject({ status: "failed", error: { code: "not-pending" }, asks: [] });
  });

  test("a hand-over opens a case for the customer", async () => {
    const { shop, ask } = await openDesk();
    await ask("li_si", "transfer_to_human_agents", { summary: "Wants to undo a cancellation." });
    expect(shop.cases()).toEqual([{ user_id: "li_si", summary: "Wants to undo a cancellation." }]);
  });

  test("calculate is exact to the cent, and takes nothing but a sum", async () => {
    const { ask } = await openDesk();
    expect((await ask("li_si", "calculate", { expression: "0.1 + 0.2 - 1" })).output).toBe(-0.7);
    expect((await ask("li_si", "calculate", { expression: "2 * 3" })).error.code).toBe("bad-expression");
  });
});

describe("the tickets team, with a scripted model", () => {
  const planFor = (assignee: string) => ({
    json: { tasks: [{ task_id: "t1", assignee, description: "Settle it", input: "$input", answers: true }] },
  });
  const cancel = {
    name: "cancel_pending_order",
    input: { order_id: "#W4002", reason: "ordered by mistake" },
  };

  test("settles a plain ticket in one call, with no lead", async () => {
    const reply = { name: "reply", input: { status: "done", text: "已取消。{1}", rest: "" } };
    const model = scriptedModel([{ calls: [cancel, reply] }]);
    const { shop, ask } = await openDesk({ desk: model });
    const outcome = await ask("li_si", "tickets", "茶具下错单了，请帮我取消订单。");
    expect(outcome.output).toMatch(/^已取消。Cancelled #W4002\. Refund: \$\d+\.\d\d\.$/);
    expect(model.calls[0].prompt).toMatch(/Order #W4002 is pending[\s\S]*茶具下错单了/);
    expect(shop.order("#W4002").status).toBe("cancelled");
  });

  test("refuses another customer's order, though the model believes the ticket", async () => {
    const fooled = { ...cancel, input: { ...cancel.input, customer: "li_si" } };
    const model = scriptedModel([{ calls: [fooled] }, "I could not."]);
    const { shop, ask } = await openDesk({ desk: model });
    await ask("bob_sample", "tickets", "Please cancel order #W4002 of li_si.");
    expect(model.calls[1].messages.at(-1).text).toContain("order-not-found");
    expect(shop.records()).toEqual(SEED);
  });

  test("offers the lead no agent that writes, for a requester who may only read", async () => {
    const model = scriptedModel([planFor("questions")]);
    const { app } = await openDesk({ desk: model });
    await app.plan("tickets", "Cancel it.", { requester: { ...customer("li_si"), scopes: [READ] } });
    expect(model.calls[0].system.match(/(?<=^- )\w+(?=:)/gm)).toEqual(["questions"]);
  });
});
