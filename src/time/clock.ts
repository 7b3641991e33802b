/** Time, as the runtime sees it. A simulation supplies its own. */
export interface Clock {
  now(): number;
  /** Gives a function that cancels it. A `background` timer does not keep the process alive. */
  after(ms: number, act: () => void, background?: boolean): () => void;
  /** Resolves once all that is ready to happen now has happened. */
  tick(): Promise<void>;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, act, background) {
    const timer = setTimeout(act, Math.min(ms, LONGEST_TIMER_MS));
    if (background) timer.unref();
    return () => clearTimeout(timer);
  },
  tick: () => new Promise(setImmediate),
};

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** The work's result, or `late()` if that takes longer than `ms`. */
export function within<Result>(
  clock: Clock,
  ms: number,
  work: Promise<Result>,
  late: () => Result,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => resolve(late()));
    work.then(resolve, reject).finally(cancel);
  });
}

/** Lets one loop sleep until something happens. A ring while it is awake is not lost. */
export class Bell {
  #rung = false;
  #wake?: () => void;

  ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Without `ms`, it waits for as long as it takes. */
  async wait(clock: Clock, ms?: number): Promise<void> {
    if (!this.#rung) {
      const cancel = ms === undefined ? undefined : clock.after(ms, this.ring);
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      cancel?.();
    }
    this.#rung = false;
  }
}

export interface Loop {
  /** Cuts the present pause short. */
  ring(): void;
  /** Resolves once the round under way has ended. */
  stop(): Promise<void>;
}

/** Does `work`, which must not throw, now and again after each pause of `ms`. */
export function repeat(clock: Clock, ms: number, work: () => Promise<void>, background?: boolean): Loop {
  const bell = new Bell();
  let stopped = false;
  const running = (async () => {
    while (!stopped) {
      await work();
      const cancel = clock.after(ms, bell.ring, background);
      await bell.wait(clock);
      cancel();
    }
  })();
  const stop = (): Promise<void> => {
    stopped = true;
    bell.ring();
    return running;
  };
  return { ring: bell.ring, stop };
}
