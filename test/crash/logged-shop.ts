import { isDeepStrictEqual } from "node:util";
import type { App, Ask } from "convoke";
import type { Records } from "../../examples/after-sales/records.js";
import type { Change, Ruling } from "../../examples/after-sales/shop.js";
import { openShop } from "../../examples/after-sales/sqlite-shop.js";

/** What the desk's idempotent tools write. These it may send again. */
const REPEATABLE = new Set(["address", "user-address"]);

/**
 * The example's shop, logging each write that it is sent. The shop would refuse most repeats by itself,
 * so its records alone could not show that the desk never sends one.
 */
export function loggedShop(records: Records) {
  const shop = openShop(":memory:", records);
  const log: { change: Change; ruling: Ruling }[] = [];
  const madeIn = (entries: typeof log, input: unknown) =>
    entries.find(({ change, ruling }) => ruling.ok && isDeepStrictEqual(argumentsOf(change), input));
  return {
    ...shop,
    log,
    apply(change: Change): Ruling {
      const ruling = shop.apply(change);
      log.push({ change, ruling });
      return ruling;
    },
    /** The `once` writes that were sent after they had been made. */
    repeats: () =>
      log.filter(
        ({ change }, index) =>
          !REPEATABLE.has(change.kind) && madeIn(log.slice(0, index), argumentsOf(change)),
      ),
    /** What a person who searched the log for a tool's arguments would find. */
    resultOf: (input: unknown) => madeIn(log, input)?.ruling.receipt,
  };
}

function argumentsOf({ kind: _, ...input }: Change) {
  return input;
}

/** Does as a careful person would: records a write that was made, and allows anything else. */
export async function settle(app: App, ask: Ask, resultOf: (input: unknown) => unknown, tenant?: string) {
  const value = ask.kind === "outcome-unknown" ? resultOf(ask.input) : undefined;
  const decider = { by: "the person on duty", tenant };
  await (value === undefined ? app.approve(ask.id, decider) : app.answer(ask.id, { ...decider, value }));
  return value === undefined ? "allowed" : "recorded";
}
