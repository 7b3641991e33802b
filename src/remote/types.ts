import type { Json } from "../core/json.js";
import type { ToolSpec } from "../core/spec.js";
import type { ToolTask } from "../core/state.js";
import type { Bid } from "../routing/auction.js";

/** An agent that joined a tenant through the API. */
export interface Registered {
  /** Its `remote.registered` is set. */
  readonly spec: ToolSpec;
  readonly examples: readonly string[];
  /** Whether any replica can take work now. */
  readonly healthy: boolean;
}

export interface RemoteResult {
  readonly output: Json;
  readonly summary?: string;
  readonly confidence?: number;
}

/** What a worker said, unless it said that it failed. */
export type RemoteReply =
  | RemoteResult
  /** It will call back. `at` names the replica, so that it can be told of a cancel. */
  | { readonly accepted: { readonly at: string } };

/** All that the engine needs of remote agents. */
export interface Remotes {
  /** The same array for as long as nothing has changed, so that what is learned from it can be kept. */
  list(tenant: string): Promise<readonly Registered[]>;
  /** Sends one attempt. It fails by throwing as a tool does: `refuse`, `unavailable`, or any other error. */
  call(task: ToolTask, attempt: { number: number; key: string; signal: AbortSignal }): Promise<RemoteReply>;
  /** Nothing if the agent does not bid. */
  bid(tenant: string, spec: ToolSpec, request: Json, signal: AbortSignal): Promise<Bid | undefined>;
  /** Tells the replica that accepted an attempt to stop. Never throws. */
  cancel(task: ToolTask, attempt: number, at: string): Promise<void>;
  close(): Promise<void>;
}
