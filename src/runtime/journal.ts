import { decide } from "../core/decide.js";
import { ConvokeError } from "../core/errors.js";
import type { Event, RunStarted } from "../core/events.js";
import { evolve } from "../core/evolve.js";
import { newState } from "../core/new-task.js";
import type { Spec } from "../core/spec.js";
import type { Task } from "../core/state.js";
import { type Instant, type RunState, type RunStatus, statusOf } from "../core/state.js";
import { Codec, type StoredCommit } from "../store/codec.js";
import type { Append, JournalStore, RunHeader } from "../store/journal.js";
import { indexRows } from "../views/index-rows.js";

/** One run's state, kept in step with its journal: what is stored, then what is yet to be committed. */
export class Journal {
  #unsaved: Event[] = [];
  #unsavedAt?: Instant;
  #savedStatus: RunStatus = "running";

  private constructor(
    readonly state: RunState,
    private readonly codec = new Codec(),
  ) {}

  static begin(spec: Spec, start: RunStarted, now: Instant): Journal {
    const journal = new Journal(newState(spec, start, now));
    journal.record([start], now);
    return journal;
  }

  /** With `upTo`, the run as it stood after the last commit that ends at or before that event. */
  static async load(store: JournalStore, run: RunHeader, upTo = Infinity): Promise<Journal> {
    const [spec, commits] = await Promise.all([store.spec(run), store.read(run.key, 0)]);
    const first = commits[0] && new Codec().decode(commits[0]);
    const start = first?.events[0];
    if (!first || start?.type !== "run.started")
      throw new ConvokeError("not-found", `Run "${run.id}" was pruned.`);
    const journal = new Journal(newState(spec, start, first.at));
    journal.absorb(commits.filter(({ seq }, index) => index === 0 || seq <= upTo));
    return journal;
  }

  /** Whether the task's creation has been handed over to be committed. */
  hasSaved({ createdSeq }: Task): boolean {
    return createdSeq <= this.state.seq - this.#unsaved.length;
  }

  get hasUnsaved(): boolean {
    return this.#unsaved.length > 0;
  }

  /** Folds in what others have appended, and gives the events. Nothing may be unsaved. */
  absorb(commits: readonly StoredCommit[]): Event[] {
    const absorbed = commits.flatMap((stored) => {
      const { events, at } = this.codec.decode(stored);
      for (const event of events) evolve(this.state, event, at);
      return events;
    });
    this.#savedStatus = statusOf(this.state);
    return absorbed;
  }

  /** A commit has one time, so that folding it again gives the same state. */
  record(events: readonly Event[], now: Instant): void {
    for (const event of events) {
      this.#unsavedAt ??= now;
      this.#unsaved.push(event);
      evolve(this.state, event, this.#unsavedAt);
    }
  }

  /** Records all that follows from the state as it is. */
  settle(now: Instant): void {
    for (const events of decide(this.state, now)) this.record(events, now);
  }

  /** Hands over what is unsaved. If the store does not take it, this journal must be discarded. */
  take(): Append & { readonly events: readonly Event[] } {
    const { state } = this;
    const events = this.#unsaved;
    const index = indexRows(state, events, this.#savedStatus);
    const commit = this.codec.encode({ seq: state.seq, at: state.updatedAt, events });
    this.#unsaved = [];
    this.#unsavedAt = undefined;
    this.#savedStatus = index.status;
    const { key, tenant } = state.start;
    return { key, tenant, after: state.seq - events.length, commit, index, events };
  }
}
