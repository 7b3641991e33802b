/**
 * The HTTP API as plain types, for the server's routes and for clients such as the console.
 * It imports no code. Every route but /healthz takes `Authorization: Bearer KEY`. Path parameters are
 * encoded with `encodeURIComponent`. An admin may do all that a viewer, requester or approver may.
 *
 * Method and path                  Role                   Query or body -> response
 * GET    /v1/me                    any                    -> Me
 * POST   /v1/runs                  requester              WaitQuery, StartRun -> RunView (202 while running)
 * GET    /v1/runs                  reader                 RunsQuery -> RunList
 * GET    /v1/runs/:id              reader                 WaitQuery -> RunView
 * GET    /v1/runs/:id/events       reader                 EventsQuery -> a stream of RunEvent
 * GET    /v1/runs/:id/trace        reader                 ?at=SEQ -> Trace
 * GET    /v1/runs/:id/history      reader                 -> RunHistory
 * GET    /v1/runs/:id/prompt       viewer                 ?path=TASK -> Prompt
 * POST   /v1/runs/:id/cancel       its requester          -> RunView
 * POST   /v1/runs/:id/retry        its requester          -> RunView
 * POST   /v1/runs/:id/signals      admin, or as the wait says SendSignal -> RunView
 * POST   /v1/runs/:id/feedback     reader                 GiveFeedback -> Feedback
 * GET    /v1/runs/:id/feedback     reader                 PageQuery -> FeedbackList
 * POST   /v1/runs/:id/routing      approver who reads it  CorrectRouting -> RunView
 * GET    /v1/feedback              viewer                 FeedbackQuery -> FeedbackList
 * GET    /v1/asks                  reader                 AsksQuery -> AskList
 * GET    /v1/asks/:id              reader                 ?edit=true -> InboxAsk (409 once it is closed)
 * POST   /v1/asks/:id/approve      its addressee          WaitQuery, Approve -> Decided
 * POST   /v1/asks/:id/reject       its addressee          WaitQuery, Reject -> Decided
 * POST   /v1/asks/:id/answer       its addressee          WaitQuery, Answer -> Decided
 * POST   /v1/threads               requester              NewThread -> Thread
 * GET    /v1/threads               reader                 PageQuery -> ThreadList
 * GET    /v1/threads/:id           its members, viewer    -> Thread (its runs: GET /v1/runs?thread=ID)
 * PATCH  /v1/threads/:id           its owner              NewThread -> Thread
 * GET    /v1/agents                reader                 -> AgentList
 * POST   /v1/agents                agent                  a registration (docs/remote.md has these six)
 * POST   /v1/agents/:id/heartbeat  its owner
 * POST   /v1/agents/:id/drain      its owner
 * DELETE /v1/agents/:id            its owner              ?replica=ID
 * POST   /v1/tasks/:id/result      the task's token
 * POST   /v1/tasks/:id/runs        the task's token       WaitQuery
 * GET    /v1/overview              viewer                 ?days=N -> Overview
 * GET    /v1/cost                  viewer                 CostQuery -> CostList
 * GET    /v1/templates             viewer                 ?limit=N -> TemplateList
 * GET    /v1/templates/:id/flow    viewer                 -> a flow for convoke.yaml
 * POST   /v1/templates/:id/accept  admin                  { wordings? } -> { id }
 * POST   /v1/templates/:id/drop    admin                  -> { id }
 * GET    /v1/records               viewer                 -> RecordList
 * POST   /v1/learning/reset        admin                  { what } -> { forgot }
 * POST   /v1/keys                  admin                  NewKey -> CreatedKey
 * GET    /v1/keys                  admin                  PageQuery -> KeyList
 * DELETE /v1/keys/:id              admin                  -> KeyInfo
 * POST   /v1/chat/completions      requester              OpenAI's (docs/protocols.md has these six)
 * GET    /v1/models[/:id]          reader
 * POST   /mcp                      requester              MCP's
 * POST   /a2a/:id                  requester              A2A's
 * GET    /a2a/:id/.well-known/agent-card.json    reader
 * GET    /.well-known/agent-card.json            reader
 * GET    /metrics                  viewer, monitor        -> Prometheus text
 * GET    /readyz, /openapi.json    any
 * GET    /healthz                  open
 *
 * A "reader" is a viewer, requester or approver. A viewer reads all the tenant's runs. The others read
 * their own and those of threads shared with them; an approver also those that have asked them something.
 * Only a viewer reads a run in full: the others get its progress, its answer and the asks that are theirs.
 * Whatever a caller may not read is a 404. An unknown field in a query or body is a 400.
 */
import type { Json, JsonSchema } from "../core/json.js";
import type { Effect, NodeSpec } from "../core/spec.js";
import type { RunStatus } from "../core/state.js";
import type { Ask, Cost, Moment, Outcome, RecordView, RunSummary, Template, Update } from "../views/types.js";

export type { Overview, PromptView as Prompt, Trace } from "../views/types.js";

/** A monitor reads /metrics for every tenant, and nothing else. Only the command line makes one. */
export type Role = "viewer" | "requester" | "approver" | "agent" | "admin" | "monitor";

/** The body of every response with a status of 400 or more. */
export interface ApiError {
  readonly error: { readonly code: string; readonly message: string };
}

export interface PageQuery {
  /** 50 by default, 500 at most. */
  readonly limit?: number;
  /** The `next` of the previous page. */
  readonly after?: string;
}

export interface Paged {
  /** Null on the last page. */
  readonly next: string | null;
}

export interface Me {
  readonly tenant: string;
  readonly user: string;
  /** An admin's are spelled out: admin, viewer, requester and approver. */
  readonly roles: readonly Role[];
  /** "*" stands for every scope. */
  readonly scopes: readonly string[];
  /** "*" stands for every group. */
  readonly groups: readonly string[];
}

export interface WaitQuery {
  /** Seconds, up to 300, to wait for the run to end or to need someone. "true" is 30. */
  readonly wait?: number | "true";
}

export interface StartRun {
  readonly name: string;
  readonly input?: Json;
  /** The same id gives the same run. */
  readonly id?: string;
  /** From POST /v1/threads. */
  readonly thread?: string;
  /** Up to 50 MB each and 100 MB in all, beside the body's 10 MB. */
  readonly files?: readonly { readonly name: string; readonly base64: string; readonly encoding?: string }[];
}

/** An outcome, of a run that may still be moving. */
export interface RunView extends Omit<Outcome, "status"> {
  readonly status: RunStatus;
  readonly name: string;
  readonly input: Json;
  readonly startedAt: string;
  readonly requester?: string;
  readonly thread?: string;
}

export interface RunsQuery extends PageQuery {
  readonly status?: RunStatus;
  readonly name?: string;
  readonly requester?: string;
  readonly thread?: string;
  readonly search?: string;
}

/** Newest first. Without `thread`, a caller who is no viewer gets their own runs. */
export interface RunList extends Paged {
  readonly runs: readonly RunSummary[];
}

export interface EventsQuery {
  /** Resume after this event id. The Last-Event-ID header says the same, and wins. */
  readonly after?: number;
  /** Stay open while the run waits or is blocked, so that there may be several outcomes. */
  readonly follow?: "true" | "false";
}

/**
 * The `data` of a server-sent event, whose `event` is its `type`. Its `id`, where it has one, is a `seq`.
 * Lines that begin with ":" are heartbeats. A stream that ends on anything but an outcome was cut off,
 * as by a restart: open it again with Last-Event-ID.
 */
export type RunEvent = Update | ({ readonly type: "error" } & ApiError);

export interface RunHistory {
  readonly commits: readonly Moment[];
}

export interface SendSignal {
  readonly name: string;
  readonly value?: Json;
}

export interface GiveFeedback {
  readonly rating: "good" | "bad";
  readonly comment?: string;
  /** The task that it is about. By default, the one that produced the run's answer. */
  readonly path?: string;
}

/** One person has one for each task. Giving it again replaces it. */
export interface Feedback {
  readonly id: string;
  readonly run: string;
  readonly path: string;
  /** The agent, tool, flow or team that did the task. */
  readonly agent: string;
  /** The path of the plan that the task belongs to. */
  readonly plan?: string;
  readonly rating: "good" | "bad";
  readonly comment?: string;
  readonly by: string;
  readonly at: string;
}

export interface FeedbackQuery extends PageQuery {
  readonly agent?: string;
  readonly rating?: "good" | "bad";
}

/** Newest first. */
export interface FeedbackList extends Paged {
  readonly feedback: readonly Feedback[];
}

export interface TemplateList {
  readonly templates: readonly Template[];
  readonly total: number;
}

export interface RecordList {
  readonly records: readonly RecordView[];
}

export interface CorrectRouting {
  readonly member: string;
  /** The router's task. By default, the run's first. */
  readonly path?: string;
}

export interface AsksQuery extends PageQuery {
  readonly run?: string;
  /** Only those that the caller may decide. */
  readonly mine?: "true" | "false";
}

export interface InboxAsk extends Ask {
  /** Why the caller may not decide it. Absent if they may. */
  readonly barred?: "not-addressed" | "not-approver" | "own-request";
  /** With `?edit=true`, for an approval that the caller may decide. An edit cannot change what is `bound`. */
  readonly edit?: { readonly schema?: JsonSchema; readonly bound?: readonly string[] };
}

/** Oldest first. A viewer gets all the tenant's; others, those put to them and those of their own runs. */
export interface AskList extends Paged {
  readonly asks: readonly InboxAsk[];
}

export interface Approve {
  /** Edited arguments, or an edited plan. */
  readonly input?: Json;
}

export interface Reject {
  readonly reason: string;
}

export interface Answer {
  readonly value: Json;
}

/** Someone who answered a question in a run that they may not read gets only its id and status. */
export type Decided = RunView | Pick<RunView, "id" | "status">;

export interface NewThread {
  /** Left empty, it becomes the start of the first request. */
  readonly title?: string;
  /** The users and groups who, besides its owner, read it and add to it. */
  readonly members?: readonly string[];
}

export interface Thread {
  readonly id: string;
  readonly title: string;
  readonly owner: string;
  readonly members: readonly string[];
  /** What its latest request was put to. */
  readonly name?: string;
  readonly createdAt: string;
  readonly updatedAt: string;
}

/** The threads that the caller owns or is a member of, the most recently used first. */
export interface ThreadList extends Paged {
  readonly threads: readonly Thread[];
}

export interface AgentView {
  readonly name: string;
  readonly kind: NodeSpec["kind"];
  readonly description: string;
  readonly input?: JsonSchema;
  readonly output?: JsonSchema;
  /** Whether POST /v1/runs takes its name. */
  readonly exposed: boolean;
  /** What a requester must hold. */
  readonly scopes: readonly string[];
  /** What it may call: its tools, members or steps, by name. */
  readonly uses: readonly string[];
  readonly account?: string;
  readonly model?: string;
  readonly effect?: Effect;
  readonly declines?: string;
  readonly tags?: readonly string[];
  readonly version?: string;
  readonly health: { readonly status: "healthy" | "unavailable"; readonly reason?: string };
  /** Present where it joined through the API. Its `uses` and `model` are then only what it says. */
  readonly registered?: {
    readonly owner: string;
    readonly contextTokens?: number;
    readonly replicas: readonly {
      readonly id: string;
      readonly status: "healthy" | "unhealthy" | "draining";
    }[];
  };
}

/** A viewer gets every runnable, tools included. Others get the exposed ones, without their insides. */
export interface AgentList {
  readonly agents: readonly AgentView[];
}

export interface CostQuery {
  /** "agent" by default. */
  readonly by?: "run" | "agent" | "model" | "day" | "prompt";
  readonly days?: number;
  readonly limit?: number;
}

export interface CostList {
  readonly rows: readonly Cost[];
}

/** A key for the admin's own tenant, with no scope that the admin lacks. */
export interface NewKey {
  readonly user: string;
  readonly roles: readonly Exclude<Role, "monitor">[];
  readonly scopes?: readonly string[];
  readonly groups?: readonly string[];
}

export interface KeyInfo extends Me {
  /** No secret. The key itself begins with `cvk_` and this. */
  readonly id: string;
  readonly createdAt: string;
  readonly revokedAt?: string;
}

export interface CreatedKey extends KeyInfo {
  /** Shown this once. */
  readonly key: string;
}

export interface KeyList extends Paged {
  readonly keys: readonly KeyInfo[];
}
