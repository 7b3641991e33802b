import { readTools } from "./read-tools.js";
import type { Shop } from "./shop.js";
import { writeTools } from "./write-tools.js";

export type Tools = ReturnType<typeof shopTools>;

/** Every tool, by name. Each acts for the run's requester, and refuses a run that has none. */
export function shopTools(shop: Shop) {
  return { ...readTools(shop), ...writeTools(shop) };
}
