import { dirname, isAbsolute, normalize, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { ConvokeError, messageOf } from "../core/errors.js";
import { shortPath } from "./text.js";

// An app that is bundled as CommonJS has no `import.meta`.
const OWN_CODE = dirname(import.meta.dirname ?? "") + sep;
/** A stack frame, or the line on which Node or jiti gives the place of a syntax error. */
const FRAME = /^\s*(?:at (?:async )?(?:.*? \()?)?((?:file:|\/|[A-Za-z]:[\\/]).*?):(\d+)(?::\d+)?\)?$/;

/** `file:line` of the innermost of the user's own code that an error passed through. */
export function userPlaceOf(error: unknown): string | undefined {
  for (const frame of (error instanceof Error && error.stack?.split("\n")) || []) {
    const [, where = "", line] = FRAME.exec(frame) ?? [];
    const file = where.startsWith("file:") ? fileURLToPath(where) : normalize(where);
    const isOthers = file.startsWith(OWN_CODE) || file.split(sep).includes("node_modules");
    if (isAbsolute(file) && !isOthers) return `${shortPath(file)}:${line}`;
  }
  return undefined;
}

/** What was thrown while a file loaded, as its place and cause. */
export function loadFault(file: string, error: unknown): ConvokeError {
  const lines = messageOf(error).split("\nRequire stack:")[0]?.split("\n") ?? [];
  const message = lines.filter((line) => !FRAME.test(line)).join("\n");
  const kind = error instanceof Error && !/^(Convoke)?Error$/.test(error.name) ? `${error.name}: ` : "";
  const place = userPlaceOf(error) ?? shortPath(file);
  return new ConvokeError("bad-config", `${place}  ${kind}${message.trim()}`, { cause: error });
}

export function placed(place: string, error: ConvokeError): ConvokeError {
  return new ConvokeError(error.code, `${place}  ${error.message}`, { cause: error });
}

export function isConfigFault(error: unknown): error is ConvokeError {
  return error instanceof ConvokeError && error.code === "bad-config";
}
