import { z } from "zod";
import { jsonSchemaOf } from "../../src/schemas/schema.js";

const convert = (schema, side) =>
  schema && jsonSchemaOf(schema instanceof z.ZodType ? schema : z.object(schema), side, "test");

/** A contract from Zod schemas, or from the fields of Zod objects. */
export function member(name, input, output, kind = "tool") {
  return {
    name,
    kind,
    description: `Does ${name}.`,
    input: convert(input, "input"),
    output: convert(output, "output"),
  };
}

export const desk = [
  member(
    "orders",
    { orderId: z.string().regex(/^A-/) },
    { trackingNo: z.string(), cents: z.int(), parcels: z.array(z.object({ trackingNo: z.string() })) },
  ),
  member("logistics", { trackingNo: z.string() }, { delivered: z.boolean() }),
  member(
    "refund",
    { cents: z.int().positive(), reason: z.enum(["late", "broken"]).optional(), note: z.string().optional() },
    { refundId: z.string() },
  ),
  member("writer", undefined, undefined, "agent"),
  member("anything"),
];

export const task = (task_id, assignee, input, rest) => ({
  task_id,
  assignee,
  ...(input !== undefined && { input }),
  ...rest,
});

export const invoices = [
  member(
    "overdue",
    {},
    { any: z.boolean(), invoices: z.array(z.object({ id: z.string(), late: z.boolean() })) },
  ),
  member("emails", { id: z.string() }, { emails: z.array(z.string()) }),
  member("judge", { emails: z.array(z.string()) }, { disputed: z.boolean() }, "agent"),
  member("remind", { id: z.string() }, { amount: z.number() }),
  member("sum", { numbers: z.array(z.number()) }, { total: z.number() }),
  member("writer", undefined, undefined, "agent"),
];

const each = "$t1.invoices";
export const reminders = [
  task("t1", "overdue", {}),
  task("t2", "emails", { id: "$item.id" }, { each }),
  task("t3", "judge", { emails: "$t2.@.emails" }, { each, description: "Is it disputed?" }),
  task("t4", "remind", { id: "$item.id" }, { each, where: "!$t3.@.disputed" }),
  task("t5", "sum", { numbers: "$t4.*.amount" }),
];
