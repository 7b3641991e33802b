import { expect } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/runtime/app/app.js";

const CARD = "4111111111111111";

/** The options of a member whose results need its code: a refinement, a transform and a guard. */
export const QUOTING = {
  name: "quote",
  output: z.object({
    dollars: z
      .number()
      .refine((n) => n > 0, "must be positive")
      .transform((n) => n + 1),
    card: z.string(),
  }),
  guards: { output: (quote) => ({ ...quote, card: "****" }) },
  retries: 0,
};

/** What a member gives, and what must come of it by whichever way it arrives. */
export const RESULTS = [
  [
    "a sure one",
    { output: { dollars: 5, card: CARD } },
    { status: "done", output: { dollars: 6, card: "****" }, confidence: 1 },
  ],
  [
    "a doubtful one",
    { output: { dollars: 5, card: CARD }, confidence: 0.2, summary: `Perhaps ${CARD}.` },
    { status: "done", output: { dollars: 6, card: "****" }, confidence: 0.2 },
  ],
  [
    "one that a refinement refuses",
    { output: { dollars: -5, card: CARD } },
    { status: "failed", error: { code: "bad-output" } },
  ],
];

/** Every row of the tables in which a run's values can be. */
export async function storedBy(app) {
  const { db } = servicesOf(app).store;
  const tables = ["journal", "blobs", "runs", "asks", "unchecked_results"];
  return JSON.stringify(await Promise.all(tables.map((table) => db.selectFrom(table).selectAll().execute())));
}

export async function expectNoCard(app) {
  expect(await storedBy(app)).not.toContain(CARD);
}
