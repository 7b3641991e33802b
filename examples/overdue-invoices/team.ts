import { agent, team, tool } from "convoke";
import { z } from "zod";

const Invoice = z.object({ id: z.string(), customer: z.string(), amount: z.number(), due: z.string() });
const Email = z.object({ from: z.string(), date: z.string(), text: z.string() });
const OfInvoice = z.object({ invoice_id: z.string() });

export type Invoice = z.infer<typeof Invoice>;
export type Email = z.infer<typeof Email>;

/** All that the team needs of your accounts and your mailbox. */
export interface Books {
  overdue(): Invoice[];
  emailsOn(invoice: string): Email[];
  /** Sends one reminder, however often it is called with the same key. */
  remind(invoice: string, key: string): Invoice;
}

export const RULE =
  "A reminder is due unless the customer's emails dispute the invoice or say that it has been paid.";

export function invoiceTools(books: Books) {
  return [
    tool({
      name: "list_overdue",
      description: "Every overdue invoice.",
      effect: "read",
      input: z.object({}),
      output: z.object({ invoices: z.array(Invoice) }),
      run: () => ({ invoices: books.overdue() }),
    }),
    tool({
      name: "get_emails",
      description: "The emails about one invoice.",
      effect: "read",
      input: OfInvoice,
      output: z.array(Email),
      run: ({ invoice_id }) => books.emailsOn(invoice_id),
    }),
    tool({
      name: "send_reminder",
      description: "Reminds the customer of one invoice.",
      effect: "idempotent",
      input: OfInvoice,
      output: z.object({ amount: z.number() }),
      resource: ({ invoice_id }) => invoice_id,
      run: ({ invoice_id }, { key }) => ({ amount: books.remind(invoice_id, key).amount }),
    }),
    tool({
      name: "add_up",
      description: "Counts amounts of money, and adds them exactly.",
      effect: "read",
      input: z.object({ amounts: z.array(z.number()) }),
      output: z.object({ count: z.number(), total: z.number() }),
      run: ({ amounts }) => ({
        count: amounts.length,
        total: amounts.reduce((cents, amount) => cents + Math.round(amount * 100), 0) / 100,
      }),
    }),
  ];
}

/** One plan serves any number of invoices. Only the judge reads the emails, and it reads each once. */
export function collections(books: Books) {
  const judge = agent({
    name: "judge",
    description: "Says from one invoice's emails whether a reminder is due.",
    model: "clerk",
    instructions: `You are given the emails about an overdue invoice. ${RULE}`,
    output: z.object({ remind: z.boolean() }),
    batch: 20,
  });
  return team({
    name: "collections",
    input: z.string(),
    output: z.object({ count: z.number(), total: z.number() }),
    lead: { model: "clerk", instructions: "You run a company's collections." },
    members: [...invoiceTools(books), judge],
  });
}
