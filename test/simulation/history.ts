import type { Ask } from "convoke";

/** What a run was started with. Tickets for one order share a business key. */
export interface Ticket {
  readonly id: string;
  readonly order: string;
  readonly cents: number;
}

/** One entry into a tool's code, as the outside world saw it. Moments are the timeline's steps. */
export interface Call {
  readonly run: string;
  readonly path: string;
  readonly attempt: number;
  readonly tool: string;
  readonly key: string;
  /** `ref` names the write that was meant, however many tasks and runs ask for it. */
  readonly input: { readonly ref: string; readonly cents: number };
  /** How many events of its run were committed when it began. */
  committed: number;
  landedAt?: number;
  receipt?: string;
  /** What a remote member says of its result. */
  confidence?: number;
}

/** Something that a person or another system asked of a worker, and what they were told. */
export interface Request {
  readonly kind:
    | "start"
    | "approve"
    | "reject"
    | "answer"
    | "cancel"
    | "signal"
    | "retry"
    | "outcome"
    | "callback";
  readonly run: string;
  /** Unique, and so a way to find it in the journal. */
  readonly by: string;
  readonly ask?: Ask;
  readonly madeAt: number;
  /** "unsure" after a store error, "unheard" if the worker died first. */
  reply: "pending" | "acknowledged" | "refused" | "unsure" | "unheard";
}

/** All that was seen from outside the engine. The invariants compare the store with it. */
export class History {
  readonly calls: Call[] = [];
  readonly requests: Request[] = [];
  /** The run of each request that a model may bill. */
  readonly billed: string[] = [];
  /** Errors that no caller should ever get. */
  readonly surprises: string[] = [];
  /** How often each kind of fault was injected. */
  readonly faults: Record<string, number> = {};
}
