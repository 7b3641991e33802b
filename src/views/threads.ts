import type { Instant } from "../core/state.js";
import { compact, iso } from "./asks.js";

/** Who has taken a thread over. `wanted` where an agent has asked for staff, and nobody has come yet. */
export function staffView(staff: string | undefined): { by?: string; wanted?: true } | undefined {
  return staff === undefined ? undefined : staff ? { by: staff } : { wanted: true };
}

export function threadView<Stored extends { staff?: string; createdAt: Instant; updatedAt: Instant }>({
  staff,
  createdAt,
  updatedAt,
  ...rest
}: Stored) {
  return compact({ ...rest, staff: staffView(staff), createdAt: iso(createdAt), updatedAt: iso(updatedAt) });
}
