/**
 * The shapes that several routes share. A response's schema names the fields that clients can rely on;
 * the compiler holds each route to it. A response may carry more.
 */
import { z } from "@hono/zod-openapi";
import type { Json as JsonValue } from "../core/json.js";
import * as is from "../define/options.js";
import type { Paged } from "./api.js";

export const Label = z
  .string()
  .refine(is.label.test, `expected ${is.label.expects}`)
  .openapi({ minLength: 1, maxLength: 200 });
export const Name = z.string().refine(is.name.test, `expected ${is.name.expects}`);
export const Labels = z.array(Label).max(200);
/** Only for what JSON.parse gave. */
export const Json: z.ZodType<JsonValue> = z.any();
export const Time = z.iso.datetime();
export const Flag = z.enum(["true", "false"]);
export const Seq = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const ApiError = z
  .object({ error: z.object({ code: z.string(), message: z.string() }) })
  .openapi("Error");

export const PageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  after: Label.optional().describe("The `next` of the previous page."),
});

export const Next = z.string().nullable().describe("Null on the last page.");

/** `found` has one more than `limit` where there is another page. */
export function pageOf<Item>(
  found: readonly Item[],
  limit: number,
  cursor: (last: Item) => string,
): Paged & { items: Item[] } {
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last === undefined ? null : cursor(last) };
}

export const Status = z.enum(["running", "waiting", "blocked", "done", "failed", "cancelled"]);

export const Usage = z
  .object({
    modelCalls: z.number(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    usd: z.number().nullable().describe("Null once any call has used a model with no known price."),
  })
  .openapi("Usage");

export const Failure = z.object({
  code: z.string(),
  message: z.string(),
  path: z.string().optional(),
  origin: z
    .enum(["user", "model", "store", "engine"])
    .optional()
    .describe("Where it came from. For viewers."),
});

export const Ask = z
  .object({
    id: z.string(),
    kind: z.string(),
    run: z.string(),
    path: z.string(),
    subject: z.string(),
    message: z.string(),
    input: z.unknown().optional(),
    context: z.object({ request: z.string(), goal: z.string().optional(), task: z.string().optional() }),
    schema: z.unknown().optional().describe("The JSON Schema of an answer."),
    to: z.string().optional(),
    requester: z.string().optional(),
    delegated: z.literal(true).optional().describe("A worker asked for its run."),
    openedAt: Time,
    expiresAt: Time.optional(),
    rejections: z
      .array(
        z.object({
          run: z.string(),
          kind: z.string(),
          subject: z.string(),
          input: z.unknown().optional(),
          by: z.string(),
          reason: z.string(),
          at: Time,
        }),
      )
      .optional()
      .describe("Where a person has already said no to this, or to something like it."),
  })
  .openapi("Ask");

const Step = z.object({ path: z.string(), task: z.string(), member: z.string() });

export const Run = z
  .object({
    id: z.string(),
    name: z.string(),
    status: Status,
    input: z.unknown(),
    output: z.unknown().optional(),
    error: Failure.optional(),
    asks: z.array(Ask),
    waits: z.array(z.object({ path: z.string(), signal: z.string().optional(), until: Time.optional() })),
    missing: z.array(Step.extend({ code: z.string(), message: z.string() })),
    writes: z.array(
      z.object({
        path: z.string(),
        tool: z.string(),
        input: z.unknown().optional(),
        summary: z.string().optional(),
        replayed: z.literal(true).optional(),
      }),
    ),
    chain: z.array(Step.extend({ status: z.string(), summary: z.string() })),
    usage: Usage,
    startedAt: Time,
    requester: z.string().optional(),
    thread: z.string().optional(),
  })
  .openapi("Run");
