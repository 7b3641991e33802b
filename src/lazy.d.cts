import type * as Valibot from "@valibot/to-json-schema" with { "resolution-mode": "import" };
import type * as Re2 from "re2js" with { "resolution-mode": "import" };

export function loadAjv(): typeof import("ajv/dist/2020.js");
export function loadAjvFormats(): import("ajv-formats").FormatsPlugin;
export function loadRe2(): typeof Re2;
export function loadValibotConverter(): typeof Valibot;
export function loadZod3Converter(): typeof import("zod-to-json-schema");
export function loadZodCore(): typeof import("zod/v4/core");
/** The scripts of the process that reads attached files, and of its thread. vite.reader.ts builds them. */
export function loadFileReader(): { readonly watcher: string; readonly thread: string };
