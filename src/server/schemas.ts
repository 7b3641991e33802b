/**
 * The shapes of requests and responses, which give api.ts its types and /openapi.json its schemas. Those of the
 * engine's views name only the fields that clients can rely on, and the compiler holds each route to them.
 */
import { z } from "@hono/zod-openapi";
import type { Json as JsonValue } from "../core/json.js";
import * as is from "../define/options.js";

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
): { items: Item[]; next: string | null } {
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

export const ThreadMessage = z
  .object({
    seq: z.number().describe("Its number in the thread, counting from 1."),
    from: z.enum(["requester", "system", "staff"]),
    by: z.string().describe("The requester's id, the runnable's name, or the member of staff."),
    text: z.string(),
    at: Time,
    run: z.string().optional().describe("The run that it began, or that it belongs to."),
    ask: z.string().optional().describe("The question or confirmation that it puts, or answers."),
  })
  .openapi("ThreadMessage");

export const Ask = z
  .object({
    id: z.string(),
    kind: z
      .string()
      .describe('A "confirm" is for the requester. A "takeover" is acted on through its thread.'),
    run: z.string(),
    path: z.string(),
    thread: z.string().optional(),
    saidSince: z
      .array(ThreadMessage)
      .optional()
      .describe("In the inbox, for approvers and viewers: the latest of what was said after its request."),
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
    stopped: z
      .object({
        why: z.enum(["withdrawn", "replaced", "staff"]),
        by: z.string().describe("The later run, or the member of staff. Empty until one has come."),
        reason: z.string().optional().describe("For approvers and viewers."),
      })
      .optional()
      .describe("Present where a later message, or staff, stopped this turn of a thread."),
    chain: z.array(Step.extend({ status: z.string(), summary: z.string() })),
    usage: Usage,
    startedAt: Time,
    requester: z.string().optional(),
    thread: z.string().optional(),
  })
  .openapi("Run");

export const TENANT_ROLES = ["viewer", "requester", "approver", "agent", "admin"] as const;
/** A monitor reads /metrics for every tenant, and nothing else. Only the command line makes one. */
export const ROLES = [...TENANT_ROLES, "monitor"] as const;

export const Me = z
  .object({
    tenant: z.string(),
    user: z.string(),
    roles: z
      .array(z.enum(ROLES))
      .describe("An admin's are spelled out: admin, viewer, requester and approver."),
    scopes: z.array(z.string()).describe('"*" stands for every scope.'),
    groups: z.array(z.string()).describe('"*" stands for every group.'),
  })
  .openapi("Me");

export const Key = Me.extend({ id: z.string(), createdAt: Time, revokedAt: Time.optional() }).openapi("Key");

export const NewKey = z.strictObject({
  user: Label,
  roles: z.array(z.enum(TENANT_ROLES)).min(1).max(TENANT_ROLES.length),
  scopes: Labels.optional(),
  groups: Labels.optional(),
});

export const StartRun = z.strictObject({
  name: Label,
  input: Json.optional(),
  id: Label.optional().describe("The same id gives the same run."),
  thread: Label.optional().describe("Sends the input as a message in this thread."),
  seen: z
    .int()
    .min(0)
    .optional()
    .describe("The `seq` of the thread's last message that the sender has seen. No later ask is answered."),
  context: z
    .record(z.string(), Json)
    .optional()
    .describe("For instructions, tools and guards. Only an admin may send it."),
  timeZone: z
    .string()
    .refine(is.timeZone.test, `expected ${is.timeZone.expects}`)
    .optional()
    .describe("The requester's, by its IANA name."),
  files: z.array(z.strictObject({ name: Label, base64: z.base64(), encoding: Label.optional() })).optional(),
});

export const SendSignal = z.strictObject({ name: Label, value: Json.optional() });

export const RunsQuery = PageQuery.extend({
  status: Status.optional(),
  name: Name.optional(),
  requester: Label.optional(),
  thread: Label.optional(),
  search: z.union([z.literal(""), Label]).optional(),
});

export const InboxAsk = Ask.extend({
  barred: z
    .enum(["not-addressed", "not-approver", "own-request"])
    .optional()
    .describe("Why the caller may not decide it."),
  edit: z
    .object({
      schema: z.unknown().optional().describe("The JSON Schema of edited arguments."),
      bound: z.array(z.string()).optional().describe("The arguments that an edit cannot change."),
    })
    .optional(),
}).openapi("InboxAsk");

export const AsksQuery = PageQuery.extend({
  run: Label.optional(),
  mine: Flag.optional().describe("Only those that the caller may decide."),
});

export const Approve = z.strictObject({ input: Json.optional() });

export const Reject = z.strictObject({
  reason: z.string().min(1).max(10_000).optional().describe("Only a confirmation needs none."),
});

export const Answer = z.strictObject({ value: Json });

export const Rating = z.enum(["good", "bad"]);

export const Feedback = z
  .object({
    id: z.string(),
    run: z.string(),
    path: z.string(),
    agent: z.string(),
    plan: z.string().optional().describe("The path of the plan that the task belongs to."),
    rating: Rating,
    comment: z.string().optional(),
    by: z.string(),
    at: Time,
  })
  .openapi("Feedback");

export const GiveFeedback = z.strictObject({
  rating: Rating,
  comment: z.string().max(10_000).optional(),
  path: z.string().optional().describe("By default, the task that produced the answer."),
});

export const FeedbackQuery = PageQuery.extend({ agent: Name.optional(), rating: Rating.optional() });

export const CorrectRouting = z.strictObject({
  member: Name,
  path: z.string().optional().describe("The router's task. By default, the run's first."),
});

export const NewThread = z.strictObject({
  title: z.string().max(200).optional(),
  members: Labels.optional().describe("The users and groups who, besides its owner, read it and add to it."),
});

export const Thread = z
  .object({
    id: z.string(),
    title: z.string(),
    owner: z.string(),
    members: z.array(z.string()),
    name: z.string().optional().describe("What its latest request was put to."),
    staff: z
      .object({ by: z.string().optional(), wanted: z.literal(true).optional() })
      .optional()
      .describe("Who has taken it over, or that an agent has asked for staff. Meanwhile no model answers."),
    claimed: z.literal(true).optional().describe("Its owner chose its id, so only an admin can share it."),
    isStaff: z.boolean().optional().describe("Whether the caller may act in it as staff. Not in lists."),
    createdAt: Time,
    updatedAt: Time,
  })
  .openapi("Thread");

export const MessagesQuery = PageQuery.extend({
  after: Seq.optional().describe("A message's `seq`, such as the `next` of the previous page."),
  before: Seq.min(1).optional().describe("Gives the last messages before this `seq`."),
  latest: Flag.optional().describe("Gives the last messages, and not the first."),
});

export const SendMessage = StartRun.omit({ thread: true }).extend({
  name: Label.optional().describe("By default, what the thread's latest request was put to."),
});

export const StaffMessage = z.strictObject({ text: z.string().min(1) });

export const Agent = z
  .object({
    name: z.string(),
    kind: z.string(),
    description: z.string(),
    input: z.unknown().optional().describe("A JSON Schema."),
    output: z.unknown().optional().describe("A JSON Schema."),
    exposed: z.boolean().describe("Whether it can be started."),
    scopes: z.array(z.string()).describe("What a requester must hold."),
    uses: z.array(z.string()).describe("Its tools, members or steps."),
    account: z.string().optional(),
    model: z.string().optional(),
    effect: z.enum(["read", "idempotent", "once"]).optional(),
    declines: z.string().optional(),
    tags: z.array(z.string()).optional(),
    version: z.string().optional(),
    health: z.object({ status: z.enum(["healthy", "unavailable"]), reason: z.string().optional() }),
    registered: z
      .object({
        owner: z.string(),
        contextTokens: z.number().optional(),
        replicas: z.array(z.object({ id: z.string(), status: z.enum(["healthy", "unhealthy", "draining"]) })),
      })
      .optional(),
  })
  .openapi("Agent");

export const Days = z.coerce.number().int().min(1).max(366).optional();

export const CostQuery = z.strictObject({
  by: z.enum(["run", "agent", "model", "day", "prompt"]).default("agent"),
  days: Days,
  limit: PageQuery.shape.limit,
});

/** Views are read-only at every depth, and what a schema infers is not. */
export type Frozen<Value> = unknown extends Value
  ? unknown
  : JsonValue extends Value
    ? Value
    : { readonly [Key in keyof Value]: Frozen<Value[Key]> };
