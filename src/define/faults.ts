import { ConvokeError } from "../core/errors.js";
import { describeError } from "../tools/failures.js";

export type OnError = (error: Error) => unknown;

/** Gives a handler for `catch`. `what` says what failed, and begins the message. */
export type Report = (what: string) => (error: unknown) => undefined;

/** An outage repeats a fault several times a second, so each `what` is logged once in this period. */
const QUIET_MS = 60_000;

/** Where errors go that have no caller to be thrown to: the config's `onError`, or else the log. */
export class Faults {
  /** A server puts its logger here. */
  log?: (error: Error) => void;
  readonly #logged = new Map<string, { readonly at: number; skipped: number }>();

  constructor(
    private readonly onError: OnError | undefined,
    private readonly redact: (text: string) => string,
    private readonly now: () => number,
  ) {}

  readonly report: Report = (what) => (thrown) => {
    const { onError } = this;
    if (!onError) return this.#write(what, thrown);
    (async () => onError(this.#redacted(what, thrown)))().catch((error) => {
      this.#write(what, thrown);
      this.#write("onError threw", error);
    });
  };

  #write(what: string, thrown: unknown): undefined {
    const last = this.#logged.get(what);
    if (last && this.now() - last.at < QUIET_MS) return void last.skipped++;
    this.#logged.set(what, { at: this.now(), skipped: 0 });
    const error = this.#redacted(last?.skipped ? `${what} (and ${last.skipped} times before)` : what, thrown);
    if (this.log) this.log(error);
    else console.error(`convoke: ${error.message}`);
  }

  /** It has no `cause`, since the original may quote a token. */
  #redacted(what: string, thrown: unknown): Error {
    const message = this.redact(`${what}: ${describeError(thrown)}`);
    const error =
      thrown instanceof ConvokeError ? new ConvokeError(thrown.code, message) : new Error(message);
    if (thrown instanceof Error && thrown.stack) error.stack = this.redact(`${what}: ${thrown.stack}`);
    return error;
  }
}
