import { copy, isObject, type Json } from "../../core/json.js";
import { estimateNode } from "../../core/policy/estimate.js";
import { NO_RECORD } from "../../core/policy/records.js";
import type { NodeSpec } from "../../core/spec.js";
import { limitOf, type RouterTask, type TeamTask } from "../../core/state.js";
import { codeFor } from "../../runtime/members.js";
import type { Services } from "../../runtime/services.js";
import { contextOf, invoke } from "../../runtime/user-code.js";
import { within } from "../../time/clock.js";
import { type Award, award, type Bid, type Bidder } from "../auction.js";

const BID_TIMEOUT_MS = 2000;
/** The bid of a member that makes none, where something else has already found it fit for the work. */
const PRESUMED = 0.8;

/** Asks each candidate for its bid. One that is late, throws or makes no sense has not bid. */
export async function holdAuction(
  services: Services,
  host: RouterTask | TeamTask,
  candidates: readonly NodeSpec[],
  request: Json,
  presumedFit: boolean,
): Promise<Award> {
  const { store, clock, remotes, config } = services;
  const { tenant, requester } = host.run.start;
  const records =
    config.learning === false ? undefined : await store.records.of(tenant, host.spec.name, requester?.id);
  const deadline = new AbortController();
  const timeoutMs = host.kind === "router" ? host.spec.bidTimeoutMs : BID_TIMEOUT_MS;
  const bidOf = async (spec: NodeSpec): Promise<unknown> => {
    const presumed = presumedFit ? { confidence: PRESUMED } : undefined;
    if (spec.kind === "tool" && spec.remote)
      return (await remotes.bid(tenant, spec, request, deadline.signal)) ?? presumed;
    const code = codeFor(services, spec);
    if (code.code.functions.bid) return invoke(code, "bid", copy(request), contextOf(host));
    // Tokens are a unit that bidders share only if none of them names its own.
    const unpriced = candidates.every((one) => one.kind === "agent" && !one.functions.includes("bid"));
    return (
      presumed && {
        ...presumed,
        cost: unpriced ? Math.round(estimateNode(host.run, spec) / 1000) : undefined,
      }
    );
  };
  const bidders = await Promise.all(
    candidates.map(async (spec): Promise<Bidder[]> => {
      const bid = await within(
        clock,
        timeoutMs,
        bidOf(spec).catch((error) =>
          deadline.signal.aborted ? undefined : services.faults.report(`"${spec.name}" could not bid`)(error),
        ),
        () => undefined,
      );
      const { name } = spec;
      return isBid(bid) ? [{ ...bid, name, record: records?.get(name) ?? NO_RECORD }] : [];
    }),
  );
  deadline.abort();
  return award(bidders.flat(), limitOf(host, "confidence"));
}

function isBid(bid: unknown): bid is Bid {
  if (!isObject(bid)) return false;
  const upTo = (value: unknown, most: number): boolean =>
    typeof value === "number" && value >= 0 && value <= most;
  return upTo(bid.confidence, 1) && upTo(bid.cost ?? 0, Number.MAX_VALUE) && upTo(bid.load ?? 0, 1);
}
