import { describe, expect, test } from "vitest";
import { requestsOf, SETS } from "../examples/suites/nestful.js";
import { generalise, instantiate } from "../src/planning/template.js";
import { loadRetail, planOf } from "./retail.js";

// Every request's template is tried on every request, which covers any order that they could come in.
// No quantity is bounded and no enum is protected, so the cache itself is stricter than this.

const { tickets } = loadRetail();
const SOURCES = {
  ...Object.fromEntries(SETS.map((set) => [`NESTFUL ${set}`, requestsOf(set)])),
  retail: tickets.map((ticket) => ({ id: ticket.id, text: ticket.text, plan: planOf(ticket) })),
};

describe.each(Object.entries(SOURCES))("%s", (source, requests) => {
  const served = requests.flatMap((from) => {
    const learned = generalise(from.text, from.plan, new Set());
    return requests.flatMap((to) => {
      const plan = learned && instantiate(to.text, learned.template, learned.wording, {});
      return plan ? [{ from, to, plan }] : [];
    });
  });

  test("each request is served its own plan again", () => {
    const again = served.filter(({ from, to }) => from === to);
    expect(again.map(({ plan }) => plan.tasks)).toEqual(requests.map(({ plan }) => plan.tasks));
  });

  test("no request is served another's different plan", () => {
    const borrowed = served.filter(({ from, to }) => from !== to);
    for (const { from, to, plan } of borrowed)
      expect.soft(plan.tasks, `${from.id} for ${to.id}`).toEqual(to.plan.tasks);
    console.log(`${source}: ${requests.length} requests, ${borrowed.length} served another's template`);
  });
});
