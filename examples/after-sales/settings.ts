import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export const configFile = here("convoke.config.ts");

/** What a new shop is filled with. */
export const dataFile = process.env.SHOP_DATA || here("shop.json");

/** Found from this file, not the working folder, so that every process meets the same shop and store. */
export const stateDir = resolve(process.env.DESK_DIR || here(".convoke"));
export const storeFile = join(stateDir, "runs.db");
export const shopFile = join(stateDir, "shop.db");
