import { refuse } from "convoke";
import type { Books, Email, Invoice } from "./team.js";

/** What a made-up customer last wrote. Only the first two mean that no reminder is due. */
export const STANCES = [
  "We dispute this invoice. The delivery was two pallets short, and we will not pay until it has been corrected.",
  "This was paid by bank transfer on the third of the month. Please check your account, and confirm that you have it.",
  "Sorry for the delay. Our finance manager has been away, and I will ask her to look at it when she is back.",
  "Could you send another copy? We have moved to a new system, and some documents were lost on the way.",
  "Thank you for the goods, which arrived in good order. We expect to place a similar order in the spring.",
];

/** Made-up books with so many overdue invoices. The same count gives the same books. */
export function sampleBooks(count: number): Books & { reminded: Map<string, Invoice>; due: Invoice[] } {
  const rows = Array.from({ length: count }, (_, at) => {
    const scatter = Math.imul(at + 1, 0x9e3779b1) >>> 8;
    const invoice = {
      id: `INV-${1001 + at}`,
      customer: `Customer ${at + 1} Ltd`,
      amount: (10_000 + (scatter % 900_000)) / 100,
      due: `2026-11-${10 + (scatter % 19)}`,
    };
    return { invoice, stance: scatter % STANCES.length };
  });
  const byId = new Map(rows.map((row) => [row.invoice.id, row]));
  const rowOf = (id: string) => byId.get(id) ?? refuse("not-found", `There is no invoice ${id}.`);
  const reminded = new Map<string, Invoice>();
  return {
    reminded,
    due: rows.filter(({ stance }) => stance >= 2).map(({ invoice }) => invoice),
    overdue: () => rows.map(({ invoice }) => invoice),
    emailsOn(id): Email[] {
      const { invoice, stance } = rowOf(id);
      const sent = `Please find invoice ${id} attached, for $${invoice.amount}. It is due on ${invoice.due}.`;
      return [
        { from: "billing@example.com", date: "2026-10-09", text: sent },
        { from: "accounts@customer.example", date: "2026-12-04", text: STANCES[stance] ?? "" },
      ];
    },
    remind(id, key) {
      reminded.set(key, rowOf(id).invoice);
      return rowOf(id).invoice;
    },
  };
}
