/**
 * The HTTP API's types, for the routes and for clients such as the console. Each comes from the schema that checks it,
 * or from the engine's view that it carries. It imports no code. /openapi.json lists the routes.
 */
import type { z } from "zod";
import type { Json, JsonSchema } from "../core/json.js";
import type { NodeSpec } from "../core/spec.js";
import type { RunStatus } from "../core/state.js";
import type {
  Ask,
  Cost,
  Moment,
  Outcome,
  RecordView,
  RunSummary,
  Template,
  ThreadMessage,
  Update,
} from "../views/types.js";
import type * as schemas from "./schemas.js";

export type { Overview, PromptView as Prompt, ThreadMessage, Trace } from "../views/types.js";

type Of<Schema> = schemas.Frozen<z.output<Schema>>;
type List<Name extends string, Item> = Readonly<Record<Name, readonly Item[]>>;

/** The body of every response with a status of 400 or more. */
export type ApiError = Of<typeof schemas.ApiError>;
export type PageQuery = Partial<Of<typeof schemas.PageQuery>>;
export type Paged = { readonly next: Of<typeof schemas.Next> };

export type Role = (typeof schemas.ROLES)[number];
export type Me = Of<typeof schemas.Me>;
export type NewKey = Of<typeof schemas.NewKey>;
export type KeyInfo = Of<typeof schemas.Key>;
/** The key is shown this once. It begins with `cvk_` and the `id`, which is no secret. */
export type CreatedKey = KeyInfo & { readonly key: string };
export type KeyList = Paged & List<"keys", KeyInfo>;

/** Seconds, up to 300, to wait for the run to end or to need someone. "true" is 30. */
export type WaitQuery = { readonly wait?: number | "true" };
export type StartRun = Of<typeof schemas.StartRun>;
export type SendSignal = Of<typeof schemas.SendSignal>;
export type CorrectRouting = Of<typeof schemas.CorrectRouting>;
export type RunsQuery = Partial<Of<typeof schemas.RunsQuery>>;
/** Newest first. Without `thread`, a caller who is no viewer gets their own runs. */
export type RunList = Paged & List<"runs", RunSummary>;
export type RunHistory = List<"commits", Moment>;

/** An outcome, of a run that may still be moving. */
export interface RunView
  extends Omit<Outcome, "status">,
    Pick<RunSummary, "name" | "startedAt" | "requester" | "thread"> {
  readonly status: RunStatus;
  readonly input: Json;
}

/** `after` resumes after that event id. With `follow`, the stream stays open while the run waits or is blocked. */
export type EventsQuery = { readonly after?: number; readonly follow?: Of<typeof schemas.Flag> };
/**
 * The `data` of a server-sent event, whose `event` is its `type`. Its `id`, where it has one, is a `seq`.
 * Lines that begin with ":" are heartbeats. A stream that ends on anything but an outcome was cut off,
 * as by a restart: open it again with Last-Event-ID.
 */
export type RunEvent = Update | ({ readonly type: "error" } & ApiError);

export type AsksQuery = Partial<Of<typeof schemas.AsksQuery>>;
export interface InboxAsk extends Ask, Pick<Of<typeof schemas.InboxAsk>, "barred"> {
  /** With `?edit=true`, for an approval that the caller may decide. An edit cannot change what is `bound`. */
  readonly edit?: { readonly schema?: JsonSchema; readonly bound?: readonly string[] };
}
/** Oldest first. A viewer gets all the tenant's; others, those put to them and those of their own runs. */
export type AskList = Paged & List<"asks", InboxAsk>;
export type Approve = Of<typeof schemas.Approve>;
export type Reject = Of<typeof schemas.Reject>;
export type Answer = Of<typeof schemas.Answer>;
/** Someone who answered a question in a run that they may not read gets only its id and status. */
export type Decided = RunView | Pick<RunView, "id" | "status">;

export type GiveFeedback = Of<typeof schemas.GiveFeedback>;
/** One person has one for each task. Giving it again replaces it. */
export type Feedback = Of<typeof schemas.Feedback>;
export type FeedbackQuery = Partial<Of<typeof schemas.FeedbackQuery>>;
/** Newest first. */
export type FeedbackList = Paged & List<"feedback", Feedback>;

export type NewThread = Of<typeof schemas.NewThread>;
export type Thread = Of<typeof schemas.Thread>;
/** The threads that the caller owns or is a member of, the most recently used first. */
export type ThreadList = Paged & List<"threads", Thread>;
export type MessagesQuery = Partial<Of<typeof schemas.MessagesQuery>>;
/** Oldest first. With `latest` or `before`, `previous` is the `before` of the page of older ones. */
export type MessageList = Paged & List<"messages", ThreadMessage> & { readonly previous: string | null };
export type SendMessage = Of<typeof schemas.SendMessage>;
export type StaffMessage = Of<typeof schemas.StaffMessage>;

export interface AgentView extends Of<typeof schemas.Agent> {
  readonly kind: NodeSpec["kind"];
  readonly input?: JsonSchema;
  readonly output?: JsonSchema;
}
/** A viewer gets every runnable, tools included. Others get the exposed ones, without their insides. */
export type AgentList = List<"agents", AgentView>;

export type TemplateList = List<"templates", Template> & { readonly total: number };
export type RecordList = List<"records", RecordView>;
export type CostQuery = Partial<Of<typeof schemas.CostQuery>>;
export type CostList = List<"rows", Cost>;
