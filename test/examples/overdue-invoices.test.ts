import { expect, test } from "vitest";
import { sampleBooks } from "../../examples/overdue-invoices/books.js";
import { collections } from "../../examples/overdue-invoices/team.js";
import { runOnce } from "../support/apps.js";
import { invoiceModel } from "./invoice-model.js";

test("row 80: reminds exactly the invoices that are due, in one plan and a call for every twenty", async () => {
  const books = sampleBooks(50);
  const { outcome } = await runOnce(collections(books), "Remind them.", {
    models: { clerk: invoiceModel() },
  });
  expect(new Set(books.reminded.values())).toEqual(new Set(books.due));
  expect(outcome).toMatchObject({
    output: { count: books.due.length },
    missing: [],
    usage: { modelCalls: 4 },
  });
  expect(outcome.writes).toHaveLength(books.due.length);
});
