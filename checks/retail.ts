import { isDeepStrictEqual } from "node:util";
import { type App, type JsonObject, type Outcome, type Plan, type Run, team } from "convoke";
import type { Records } from "../examples/after-sales/records.js";
import type { Shop } from "../examples/after-sales/shop.js";
import { readRecords } from "../examples/after-sales/sqlite-shop.js";
import { shopTools } from "../examples/after-sales/tools.js";
import { dataPath, readJsonLines } from "./data.js";

/** From tau2-bench (Sierra Research, Barres et al. 2025, MIT), adapted to one message each. */
export interface Ticket {
  readonly id: string;
  readonly text: string;
  /** The text in the first person, which is the one to give a real model. */
  readonly message: string;
  /** The right tool calls. Some are look-ups that fail. */
  readonly actions: readonly { readonly name: string; readonly arguments: JsonObject }[];
  /** The records that must differ afterwards, as they must end up. */
  readonly changed: Partial<Records>;
}

export function loadRetail(): { records: Records; tickets: Ticket[] } {
  return {
    records: readRecords(dataPath("retail", "db.json")),
    tickets: readJsonLines("retail", "tickets.jsonl"),
  };
}

/** Who wrote a ticket, which the data leaves unsaid: the owner of its orders, or else the one it names. */
export function customerOf({ id, text, actions }: Ticket, { users, orders }: Records): string {
  const owners = new Set(
    actions.flatMap((action) => orders[String(action.arguments.order_id)]?.user_id ?? []),
  );
  const named = Object.values(users)
    .filter(
      ({ user_id, name, address }) =>
        text.includes(user_id) ||
        (text.includes(`${name.first_name} ${name.last_name}`) && text.includes(address.zip)),
    )
    .map(({ user_id }) => user_id);
  const [only, another] = owners.size > 0 ? owners : named;
  if (!only || another) throw new Error(`Ticket ${id} does not have exactly one customer.`);
  return only;
}

/** Every tool of the desk as a member. It has no lead, so each run must be given its plan. */
export function chainTeam(shop: Shop) {
  return team({ name: "retail", members: Object.values(shopTools(shop)) });
}

export function isLookUp(tool: string): boolean {
  return /^(find|get|list)_|^calculate$/.test(tool);
}

/** A ticket's actions, one after another. A ticket with none reads the profile, as a plan cannot be empty. */
export function planOf({ id, actions }: Ticket): Plan {
  const calls = actions.length > 0 ? actions : [{ name: "get_user_details", arguments: {} }];
  return {
    goal: `Ticket ${id}`,
    tasks: calls.map(({ name, arguments: input }, index) => ({
      task_id: `t${index + 1}`,
      assignee: name,
      input,
      depends_on: index === 0 ? [] : [`t${index}`],
      optional: isLookUp(name),
    })),
  };
}

/** Approves every approval that a run asks for. Any other ask is left open, in the outcome. */
export async function approveAll<Output>(app: App, run: Run<Output>, by: string): Promise<Outcome<Output>> {
  for (;;) {
    const outcome = await run.outcome();
    const ask = outcome.asks.find(({ kind }) => kind === "approval");
    if (!ask) return outcome;
    await app.approve(ask.id, { by });
  }
}

/** The records, such as "orders/#W1", that are not as a ticket must leave them. Money is compared to the cent. */
export function wrongRecords(before: Records, after: Records, changed: Ticket["changed"]): string[] {
  return (["users", "orders", "products", "parcels"] as const).flatMap((kind) => {
    const expected = { ...before[kind], ...toTheCent(changed[kind] ?? {}) };
    return Object.keys({ ...expected, ...after[kind] })
      .filter((id) => !isDeepStrictEqual(after[kind][id], expected[id]))
      .map((id) => `${kind}/${id}`);
  });
}

/** Only the data is rounded: it holds sums such as 7.979999999999997. The shop's own must be exact. */
function toTheCent<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, part) =>
    typeof part === "number" ? Number(part.toFixed(2)) : part,
  );
}
