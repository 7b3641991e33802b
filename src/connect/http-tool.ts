import { TextDecoder } from "node:util";
import { isList, isObject, type Json, preview, textOf } from "../core/json.js";
import { parseJson } from "../core/outside-json.js";
import type { Effect } from "../core/spec.js";
import { checked } from "../define/common.js";
import * as is from "../define/options.js";
import type { Runnable } from "../define/runnable.js";
import { TOOL_RULES, type ToolContext, type ToolOptions, toolOf } from "../define/tool.js";
import { NotSent, outboundFetch } from "../http/outbound.js";
import { retryAfterOf } from "../http/retry-after.js";
import { describeError, failWith, unavailable } from "../tools/failures.js";
import { failForStatus } from "../tools/http-failures.js";
import { redactorFor } from "./secrets.js";

export interface HttpToolOptions<Given, Output>
  extends Omit<ToolOptions<Given, Json, unknown, Output, string>, "run" | "effect"> {
  /** With `{name}` for an argument, in its path or query. */
  readonly url: string;
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly headers?: Readonly<Record<string, string>>;
  /** "read" for GET, and otherwise "once". */
  readonly effect?: Effect;
}

export const HTTP_TOOL_RULES: is.Rules = {
  ...TOOL_RULES,
  run: { expects: 'nothing, since it has a "url"', test: () => false, schema: { not: {} } },
  effect: is.oneOf("read", "idempotent", "once"),
  // The host is complete before the first argument, so none can change it.
  url: is.required({
    ...is.text,
    expects: "an http or https URL, with arguments only after the host and its /",
    test: (value) =>
      typeof value === "string" && /^https?:\/\/[^/{}?#\\\s]+(?:\/|$)/.test(value) && URL.canParse(value),
  }),
  method: is.oneOf("GET", "POST", "PUT", "PATCH", "DELETE"),
  headers: { ...is.mapOf({ ...is.text, secret: true }), secret: true },
};

/** A tool that is one HTTP request. Arguments that are not in the URL go in the query, or as a JSON body. */
export function httpTool<Given = unknown, Output = Json>(
  options: HttpToolOptions<Given, Output>,
): Runnable<Given, Output> {
  const where = checked("tool", options, HTTP_TOOL_RULES);
  const { url, method = "GET", headers = {}, effect = method === "GET" ? "read" : "once" } = options;
  const writes = effect !== "read";
  const redact = redactorFor(headers);
  const run = async (input: Json, { key, signal, credential }: ToolContext): Promise<Json> => {
    const { target, body } = requestOf(url, method, input);
    const sent = {
      accept: "application/json",
      ...(body && { "content-type": "application/json" }),
      ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
      ...(credential && { authorization: `Bearer ${credential}` }),
      ...(writes && { "idempotency-key": key }),
    };
    try {
      // Following a redirect could make a write twice, or turn it into a GET.
      const response = await outboundFetch(target, {
        method,
        headers: sent,
        body,
        signal,
        redirect: "manual",
      });
      return await readResponse(response, writes, redact);
    } catch (error) {
      if (error instanceof NotSent) unavailable(redact(describeError(error)));
      throw error;
    }
  };
  const { name, spec, parts, code } = toolOf(where, { ...options, effect }, {}, { run });
  return { name, spec, parts, code: { ...code, target: { url, method, headers } } };
}

function requestOf(template: string, method: string, given: Json): { target: URL; body?: string } {
  const hasBody = method !== "GET" && method !== "DELETE";
  if (!hasBody && given !== null && !isObject(given))
    failWith("bad-input", `A ${method} takes an object of arguments.`);
  const input = isObject(given) ? given : {};
  const rest = { ...input };
  const filled = template.replace(/\{([^{}]+)\}/g, (_, name: string) => {
    const value = textOf(input[name] ?? "");
    // An empty value, "." or ".." would change which resource the path names.
    if (/^\.{0,2}$/.test(value))
      failWith("bad-input", `"${name}" is needed for the URL, and cannot be empty, "." or "..".`);
    delete rest[name];
    return encodeURIComponent(value.toWellFormed());
  });
  const target = new URL(filled);
  if (hasBody) return { target, body: JSON.stringify(isObject(given) || given === null ? rest : given) };
  const fixed = new Set(target.searchParams.keys());
  for (const [name, value] of Object.entries(rest)) {
    if (fixed.has(name)) failWith("bad-input", `"${name}" is set by the tool, and is not an argument.`);
    for (const item of isList(value) ? value : [value])
      if (item !== null) target.searchParams.append(name, textOf(item));
  }
  return { target };
}

async function readResponse(
  response: Response,
  writes: boolean,
  redact: (text: string) => string,
): Promise<Json> {
  const { status, headers } = response;
  const type = headers.get("content-type") ?? "";
  const read = async (): Promise<string> => redact(decoderFor(type).decode(await response.arrayBuffer()));
  if (!response.ok) {
    // The status says what happened, even where the body cannot be read.
    const message = `HTTP ${status}: ${preview(await read().catch(describeError), 500)}`;
    failForStatus({ status, message, retryAfterMs: retryAfterOf(headers) }, writes);
  }
  const text = await read();
  if (text === "") return null;
  if (/^[^;]*(ndjson|json-?l(ines)?\b)/i.test(type))
    return text.split("\n").flatMap((line) => (line.trim() ? [parseJson(line)] : []));
  return /^[^;]*json(?!-seq)/i.test(type) ? parseJson(text) : text;
}

/** A charset that Node does not know, such as "utf8mb4", is read as UTF-8 if the bytes are valid as that. */
function decoderFor(type: string): TextDecoder {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]);
  } catch {
    return new TextDecoder("utf-8", { fatal: true });
  }
}
