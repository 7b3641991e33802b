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
  readonly sentAt: number;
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
    | "callback"
    | "send"
    | "staff";
  readonly run: string;
  /** Unique, and so a way to find it in the journal. */
  readonly by: string;
  readonly ask?: Ask;
  readonly madeAt: number;
  /** "unsure" after a store error, "unheard" if the worker died first. */
  reply: "pending" | "acknowledged" | "refused" | "unsure" | "unheard";
}

/** Something that the requester said in the thread. No two have the same text. */
export interface Said {
  readonly text: string;
  readonly saidAt: number;
  /** Whether it was meant as a yes. */
  readonly agrees: boolean;
  /** When a worker first acknowledged it. */
  heardAt?: number;
}

/** A reply that a model gave in the thread, having decided what to do about earlier work. */
export interface Reading {
  readonly run: string;
  readonly repliedAt: number;
  /** Its prompt, less the lists of unfinished work. */
  readonly heard: string;
  /** The work that it was told goes on by itself. */
  readonly goesOn: string;
  /** The work that it could have withdrawn. */
  readonly offered: string;
}

/** All that was seen from outside the engine. The invariants compare the store with it. */
export class History {
  readonly calls: Call[] = [];
  readonly requests: Request[] = [];
  readonly said: Said[] = [];
  readonly readings: Reading[] = [];
  /** The run of each request that a model may bill. */
  readonly billed: string[] = [];
  /** Errors that no caller should ever get. */
  readonly surprises: string[] = [];
  /** How often each kind of fault was injected. */
  readonly faults: Record<string, number> = {};
}
