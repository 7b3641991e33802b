import type { Ask } from "../views/types.js";
import type { Db } from "./prepared.js";

export interface InboxFilter {
  readonly tenant: string;
  /** A run's id. */
  readonly run?: string;
  /** Only the asks that meet one of these. Without it, all the tenant's. */
  readonly any?: {
    readonly to: readonly string[];
    readonly unaddressed: boolean;
    readonly requester: string;
  };
  readonly after?: string;
  readonly limit: number;
}

/** Open asks, oldest first, chosen by whom they are put to and whose request they belong to. */
export async function inbox(db: Db, { tenant, run, any, after, limit }: InboxFilter): Promise<Ask[]> {
  let query = db
    .selectFrom("asks")
    .innerJoin("runs", "runs.key", "asks.run")
    .select("asks.body")
    .where("asks.tenant", "=", tenant);
  if (run !== undefined) query = query.where("runs.tenant", "=", tenant).where("runs.id", "=", run);
  if (after !== undefined) query = query.where("asks.id", ">", after);
  if (any) {
    query = query.where((row) =>
      row.or([
        row("asks.addressee", "in", any.to),
        row("runs.requester", "=", any.requester),
        ...(any.unaddressed ? [row("asks.addressee", "is", null)] : []),
      ]),
    );
  }
  return (await query.orderBy("asks.id").limit(limit).execute()).map(({ body }) => JSON.parse(body));
}
