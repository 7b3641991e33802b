import type { Failure } from "../core/errors.js";
import { preview } from "../core/json.js";
import { worded } from "../core/words/say.js";
import { codeOf } from "../http/outbound.js";
import { boundedWait, retryAfterOf } from "../http/retry-after.js";
import type { Complaint } from "./providers/complaint.js";
import type { Target } from "./target.js";

const OUT_OF_CREDIT =
  /insufficient.(quota|balance)|credit balance|arrearage|exceeded_current_quota|quotaId[^,]{0,60}PerDay/i;
// Qwen reports its tokens-a-minute limit under OpenAI's code for an empty account.
const QWEN_THROTTLE = /allocated quota exceeded|#token-limit/i;
const THROTTLED = /rate.?limit|too many requests|"code":"?429/i;
// OpenAI answers 429 to a request that is over a whole minute's tokens, which no wait can mend.
const OVER_A_MINUTE = /request too large.*tokens must be reduced/i;
const TOO_LONG =
  /context.(length|window|size)|(prompt|input) (is )?too long|input token count|range of input length|maximum model length/i;
// Gemini answers a bad key with a 400.
const BAD_KEY = /API_KEY_INVALID|API key not valid/;
// Qwen; OpenAI and Azure; DeepSeek; OpenRouter, with a 403.
const FILTERED =
  /data_?inspection_?failed|"code":"(content_filter|content_policy_violation)"|flagged as potentially violating|Content Exists Risk|"flagged_input"/i;
// Groq; Gemini, as a finish reason; Ollama, with a 500.
const MISWRITTEN =
  /"code":"(tool_use_failed|json_validate_failed|output_parse_failed)"|MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL|error parsing tool call/;

/** The server's reason, if it refused to pass on malformed output. The model can be asked to correct that. */
export function rejectionOf({ said, message }: Complaint, target: Target): string | undefined {
  return MISWRITTEN.test(said) ? quote(message, target) : undefined;
}

export function isFiltered({ said }: Complaint): boolean {
  return FILTERED.test(said);
}

/** Names a complaint's kind, whether another attempt could succeed, and what the user can do. */
export function failureOf(complaint: Complaint, target: Target): { failure: Failure; retryAfterMs?: number } {
  const { status, said } = complaint;
  const failure = (code: string, retryable: boolean, what: string, advice = "") => {
    const place = target.baseURL === undefined ? "" : ` at ${target.baseURL}`;
    const reason = `${status === undefined ? "" : ` (HTTP ${status})`}: ${quote(complaint.message, target)}`;
    const message = `Model "${target.name}"${place} ${what}${reason} ${advice}`.trimEnd();
    const retryAfterMs = retryable ? waitOf(complaint) : undefined;
    return { failure: { code, message, retryable }, ...(retryAfterMs !== undefined && { retryAfterMs }) };
  };

  if (isFiltered(complaint))
    return failure("filtered", false, "was stopped by its provider's content filter");
  if (status === 402 || (OUT_OF_CREDIT.test(said) && !QWEN_THROTTLE.test(said))) {
    return failure("rate-limited", false, "has no quota left", "Check the account's plan and billing.");
  }
  if (status === 401 || status === 403 || BAD_KEY.test(said)) {
    return failure("bad-key", false, "refused the key", `Check ${target.keyPlace}.`);
  }
  if (OVER_A_MINUTE.test(said)) {
    const advice = "Send less, or have the account's limit raised.";
    return failure("context-too-long", false, "cannot take a request this large", advice);
  }
  if (status === 429 || (status === undefined && THROTTLED.test(said))) {
    return failure("rate-limited", true, "is rate-limited");
  }
  if (status === 413 || TOO_LONG.test(said)) {
    const advice = "Send less, or use a model with a larger context.";
    return failure("context-too-long", false, "cannot take a prompt this long", advice);
  }
  if (complaint.unsendable) return failure("model-refused", false, "could not take the request");
  if (status === undefined ? !complaint.isInvalid : status >= 500 || status === 408 || status === 409) {
    const unreached = complaint.message.startsWith("Cannot connect to API");
    return failure("model-unavailable", true, unreached ? "could not be reached" : "failed");
  }
  return failure("model-refused", false, "refused the request", status === 404 ? notFoundAdvice(target) : "");
}

/** A proxy gave up waiting, while the model behind it may have gone on. */
const GAVE_UP = [504, 524];
const CONNECTION_LOST = /^(ECONNRESET|EPIPE|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT)|too-large)$/;
/** How llama.cpp and Groq refuse what the model has already written. */
const WAS_WRITTEN = /^Failed to parse input at pos|failed_generation/;

/**
 * Whether a request that failed before any of its reply arrived may be billed all the same. One that never
 * left is not, nor is one that its server refused. `answered` says that the server had begun to answer.
 */
export function mayBeBilled(error: unknown, { status, said }: Complaint, answered: boolean): boolean {
  if (WAS_WRITTEN.test(said)) return true;
  if (status !== undefined) return GAVE_UP.includes(status);
  // An error inside a stream is bare JSON, or is the `value` of a chunk that the client could not validate.
  const isRefusal = !(error instanceof Error) || "value" in error;
  return !isRefusal && (answered || CONNECTION_LOST.test(codeOf(error) ?? ""));
}

/** Whether the provider is rate-limiting calls. */
export function isThrottle({ code, retryable }: Failure): boolean {
  return code === "rate-limited" && retryable === true;
}

/** The model cannot answer for now, through no fault of the request. Another model may. */
export function isOutage({ code, retryable }: Failure): boolean {
  return code === "model-unavailable" || code === "timeout" || (code === "rate-limited" && !retryable);
}

export function cancelled({ name }: Target): Failure {
  return { code: "cancelled", ...worded({ code: "model-stopped", name }), retryable: false };
}

function notFoundAdvice({ id, dialect, settings }: Target): string {
  if (settings.baseURL === undefined) return `Check the name "${id}".`;
  const advice = `Check the name "${id}" and "baseURL", which usually ends in /v1.`;
  if (dialect === "compatible") return advice;
  return `${advice} For a server that speaks only Chat Completions, start the name with "openai-compatible/".`;
}

function waitOf({ headers, said }: Complaint): number | undefined {
  const asked = retryAfterOf({ get: (name) => String(headers[name] ?? "") });
  // Gemini puts it in the body.
  return asked ?? boundedWait(Number(/"retryDelay":"([\d.]+)s"/.exec(said)?.[1]) * 1000);
}

/** The server's words as one short sentence, with no key and nothing that a terminal would obey. */
function quote(message: string, { secrets }: Target): string {
  let text = message;
  for (const secret of secrets) {
    // A stand-in key such as "x" is hidden only where it is a whole word.
    text =
      secret.length >= 8
        ? text.replaceAll(secret, "[key]")
        : text.replace(/[\w-]+/g, (word) => (word === secret ? "[key]" : word));
  }
  // A model object's key is not known here, so the usual shapes are hidden too.
  text = text.replace(/\b(sk-|AIza)[\w*-]{8,}|(?<=Bearer )[\w.~+/=-]{12,}/g, "[key]");
  text = preview(text.replace(/[\s\p{Cc}]+/gu, " ").trim() || "no reason given", 500);
  return /[.!?…。]$/.test(text) ? text : `${text}.`;
}
