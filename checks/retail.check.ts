import { describe, expect, onTestFinished, test } from "vitest";
import { customer } from "../examples/after-sales/customer.js";
import { openShop } from "../examples/after-sales/sqlite-shop.js";
import { openApp } from "../test/support/apps.js";
import { approveAll, chainTeam, customerOf, loadRetail, planOf, wrongRecords } from "./retail.js";

const { records, tickets } = loadRetail();

/** The one ticket whose write the shop must refuse: the gift card does not cover the exchange. */
const REFUSED = "105";

/** By ticket, the look-ups of an id, email or zip code that is not in the data. No other may be skipped. */
const BAD_LOOK_UPS = { 2: 1, 3: 1, 4: 1, 35: 1, 46: 2, 47: 2, 54: 1, 67: 2 };

describe("the engine and the shop, given the right calls (not a check of planning)", () => {
  test.each(tickets)("ticket $id leaves exactly its changed records", async (ticket) => {
    const shop = openShop(":memory:", records);
    onTestFinished(shop.close);
    const retail = chainTeam(shop);
    const app = await openApp({ runs: [retail] });

    const requester = customer(customerOf(ticket, records));
    const run = await app.start(retail, ticket.text, { plan: planOf(ticket), requester });
    const outcome = await approveAll(app, run, "the check");

    expect(wrongRecords(records, shop.records(), ticket.changed)).toEqual([]);
    expect(outcome).toMatchObject(
      ticket.id === REFUSED
        ? { status: "waiting", asks: [{ kind: "escalation", input: { code: "balance-too-low" } }] }
        : { status: "done" },
    );
    expect(outcome.missing).toHaveLength(BAD_LOOK_UPS[ticket.id] ?? 0);
    expect(outcome.usage.modelCalls).toBe(0);
  });

  test("an untouched shop passes only the 6 of 61 tickets that must change nothing", () => {
    const passed = tickets.filter(({ changed }) => wrongRecords(records, records, changed).length === 0);
    expect([passed.length, tickets.length]).toEqual([6, 61]);
  });

  test("one cent too many, in a record that no ticket names, is found", () => {
    const after = structuredClone(records);
    const [order] = Object.values(after.orders);
    order.payment_history[0].amount += 0.01;
    expect(wrongRecords(records, after, {})).toEqual([`orders/${order.order_id}`]);
  });
});
