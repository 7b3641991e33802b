import type { Context } from "hono";
import { parseAccept } from "hono/utils/accept";
import { type Language, languageAmong } from "../../core/words/say.js";

/** The language in which the caller reads the engine's messages. */
export function languageOf(http: Context): Language {
  const accepted = parseAccept(http.req.header("accept-language") ?? "");
  return languageAmong(accepted.filter(({ q }) => q > 0).map(({ type }) => type));
}
