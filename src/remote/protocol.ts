/** The task protocol, whatever carries it. The schemas in protocol/ are made from these. */
import { z } from "zod";
import { isObject, type Json, type JsonSchema } from "../core/json.js";
import { faultsOf } from "../schemas/issues.js";

/** How many times work may be handed on through the hub. */
export const MAX_DEPTH = 3;

// All that these schemas see has come from JSON.parse, so neither needs to look inside.
export const AnyJson: z.ZodType<Json, Json> = z.any().refine((value) => value !== undefined, "missing");
export const AnySchema: z.ZodType<JsonSchema, JsonSchema> = z
  .any()
  .refine(isObject, "expected a JSON Schema object")
  .meta({ type: "object" });

const TaskId = z.string().min(1).max(200);
const Time = z.iso.datetime({ offset: true });
const Share = z.number().min(0).max(1);

const ENVELOPE = {
  protocol: z.literal(1),
  task_id: TaskId.describe("Names one attempt. Every reply repeats it."),
  type: z.string().describe("The kind of work: the name of the agent that is being asked."),
};

const Callback = z.object({
  url: z.string().describe("Takes the result."),
  delegate_url: z.string().describe("Takes requests for more work."),
  token: z.string().describe("The bearer token for both. It is good for this attempt only."),
  deadline: Time.describe("When a task that was accepted is given up."),
});

const TaskMessage = z.object({
  ...ENVELOPE,
  kind: z.literal("task"),
  input: AnyJson,
  output_schema: AnySchema.describe("What the output must fit."),
  callback: Callback.nullable().describe("Null if the hub has no public address: answer at once."),
  idempotency_key: z.string().describe("The same on every attempt at one write."),
  attempt: z.int().min(1),
  deadline: Time.describe("When the hub stops waiting for the answer to this message."),
  traceparent: z.string().describe("W3C Trace Context."),
  chain_id: z.string().describe("The same for a run and all the work that its workers ask for."),
  depth: z.int().min(0).describe("How many times the work has been handed on."),
  stale_ok: z.boolean().describe("Whether out-of-date data is better than no answer."),
  format_style: z.string().describe('"structured", "prose", or a style that the hub\'s config names.'),
  tenant: z.string(),
  requester: z
    .object({
      id: z.string(),
      scopes: z.array(z.string()).readonly().optional(),
      timeZone: z.string().optional(),
    })
    .optional(),
  context: z.record(z.string(), AnyJson).optional().describe("What the run was started with as its context."),
  time_zone: z
    .string()
    .optional()
    .describe("The IANA time zone in which the run's models are told the date."),
  goal: z.string().optional().describe("Of the plan that the task is a part of."),
  constraints: z.array(z.string()).readonly(),
  description: z.string().optional().describe("What the plan says of this task."),
});

const BidMessage = z.object({ ...ENVELOPE, kind: z.literal("bid"), input: AnyJson, tenant: z.string() });
const CancelMessage = z.object({ ...ENVELOPE, kind: z.literal("cancel") });

/** From the hub to a worker. A field that the reader does not know is ignored, here and in replies. */
export const Message = z.discriminatedUnion("kind", [TaskMessage, BidMessage, CancelMessage]);

function reply<Status extends string, Shape extends z.ZodRawShape>(
  status: Status,
  means: string,
  shape: Shape,
) {
  return z.object({ task_id: TaskId, status: z.literal(status), ...shape }).describe(means);
}

/** How a task ended: the answer to its message, or the body of its callback. */
export const Result = z.discriminatedUnion("status", [
  reply("done", "The work is done.", {
    output: AnyJson,
    summary: z.string().optional(),
    confidence: Share.optional(),
  }),
  reply("refused", "Nothing was done, for a reason that trying again will not change.", {
    code: z.string().regex(/^[\w.-]{1,64}$/),
    /** Only from a worker that runs Convoke, where the code is one of Convoke's own. */
    origin: z.enum(["user", "model", "store", "engine"]).optional(),
    message: z.string(),
  }),
  reply("unavailable", "Nothing was done, and it may be tried again.", {
    message: z.string(),
    retry_after_ms: z.int().min(0).max(3_600_000).optional(),
  }),
  reply("failed", "It broke down, and may have taken effect.", { message: z.string() }),
]);

export const Reply = z.discriminatedUnion("status", [
  ...Result.options,
  reply("accepted", "The result will come by callback.", {}),
  reply("bid", "An offer to do the work.", {
    confidence: Share,
    cost: z.number().min(0).optional(),
    load: Share.optional(),
  }),
  reply("cancelled", "The task is no longer being worked on.", {}),
]);

/** From a worker that wants more work done. */
export const Delegation = z.strictObject({ name: z.string().max(200), input: AnyJson.optional() });

export const Delegated = z.object({
  id: z.string(),
  status: z.enum(["running", "waiting", "blocked", "done", "failed", "cancelled"]),
  output: AnyJson.optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
});

export type Message = z.infer<typeof Message>;
export type TaskMessage = z.infer<typeof TaskMessage>;
export type Result = z.infer<typeof Result>;
export type Reply = z.infer<typeof Reply>;

export function faultsIn({ issues }: z.ZodError): string {
  return faultsOf(issues.map(({ path, message }) => ({ at: path.map(String), text: message }))).join("; ");
}
