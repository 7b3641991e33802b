import type { DueRun, Held } from "../../store/leases.js";

export type Wakeable = Pick<DueRun, "key" | "tenant" | "spec" | "status">;

/** How many due runs of each tenant one sweep looks at. */
export const SWEEP_BATCH = 200;

/** What a scheduler needs of the process that it finds work for. */
export interface Taker {
  hasRoom(): boolean;
  /** How many of a tenant's runs are here. */
  loadOf(tenant: string): number;
  /** The runs that are being claimed or driven. */
  keys(): string[];
  /** Takes up room at once, and resolves when the run is claimed or found not to be due. Never rejects. */
  take(run: Wakeable): Promise<void>;
}

/**
 * How due runs reach a process, and how a dead process's runs fall due. A mistake here costs only time:
 * a claim succeeds only on a run that is due, and its epoch fences whoever had the run before.
 */
export interface Scheduler {
  /** This process's name on the runs that it claims. */
  readonly owner: string;
  leaseUntil(): number | null;
  /** In every sweep: keeps this process's claims good, and says where they stand. */
  keep(): Promise<Held[]>;
  /** In every sweep of a process that takes any run: sees that due runs of these names are taken. */
  recover(names: readonly string[], unfit: readonly string[], held: readonly Held[]): Promise<void>;
  /** Whether to leave a due run alone for now. */
  leaves?(run: Wakeable): Promise<boolean>;
  /** A new run was stored as due, for lack of room. */
  queued(): void;
  /** A place has come free. True asks for a sweep at once. */
  freed(): boolean;
  close?(): Promise<void>;
}
