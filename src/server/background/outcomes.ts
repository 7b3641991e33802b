import { z } from "@hono/zod-openapi";
import type { Run } from "../../runtime/app/run.js";
import type { RunView } from "../api.js";
import { readOptionsFor } from "../auth/access.js";
import type { Call } from "../http/route.js";

const LONGEST_WAIT_S = 300;
const USUAL_WAIT_S = 30;

export const WaitQuery = z.strictObject({
  wait: z
    .preprocess(
      (given) => (given === "true" || given === "" ? USUAL_WAIT_S : given === "false" ? 0 : given),
      z.coerce.number("expected a number of seconds").min(0).max(LONGEST_WAIT_S),
    )
    .optional()
    .describe("Seconds to wait for the run to end or to need someone."),
});

/** Acts on a run, then waits as `?wait=` says. The slot to wait in is taken first, so a refusal changes nothing. */
export async function thenWait(
  { hub, caller, query, http }: Call<z.infer<typeof WaitQuery>>,
  act: () => Promise<Run>,
  until = (run: Run, signal: AbortSignal): Promise<unknown> => run.outcome({ signal }),
): Promise<Run> {
  if (!query.wait) return act();
  const { signal, release } = hub.holds.take(caller.tenant, http.req.raw);
  const timer = setTimeout(release, query.wait * 1000);
  try {
    const run = await act();
    await until(run, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    return run;
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** As much of it as the caller may read. */
export async function runView(call: Pick<Call, "caller" | "http">, run: Run): Promise<RunView> {
  const [{ tasks, plans, seq, ...standing }, { requester, thread }] = await Promise.all([
    run.trace(readOptionsFor(call)),
    run.summary(),
  ]);
  return { ...standing, requester, thread };
}
