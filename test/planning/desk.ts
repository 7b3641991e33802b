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
