import { isObject } from "../../core/json.js";
import { tryJson } from "../../core/outside-json.js";

/** What went wrong with a request, in one shape for all clients. It may still hold a key. */
export interface Complaint {
  /** The HTTP error status. Absent where the server was not reached, or failed after a 200. */
  readonly status?: number;
  /** The sentence to show. */
  readonly message: string;
  /** All that the server said, codes included, for telling one complaint from another. */
  readonly said: string;
  readonly headers: Readonly<Record<string, unknown>>;
  /** The client would not send the request. */
  readonly unsendable: boolean;
  /** The server said that the request was at fault. After a 200, no status can say so. */
  readonly isInvalid?: boolean;
}

const LONGEST = 8_000;
const INVALID = /invalid_request_error|BadRequestError|INVALID_ARGUMENT|invalid_parameter/;
const UNSENDABLE =
  /^AI_(InvalidArgument|InvalidPrompt|UnsupportedFunctionality|LoadAPIKey|LoadSetting)Error$/;

/** Goes by shape: errors come from several copies of the SDK, and from inside streams as bare JSON. */
export function complaintOf(error: unknown): Complaint {
  // Misuse, such as a test's script running out, is not the server speaking and must not be read as that.
  if (isObject(error) && error.name === "ConvokeError") {
    return { message: String(error.message), said: "", headers: {}, unsendable: true };
  }
  const fields = isObject(error) ? error : {};
  const { statusCode, responseBody, responseHeaders, name, value } = fields;
  const text = typeof responseBody === "string" ? responseBody : "";
  // A chunk that a client could not validate is in `value`, and is often the server's error.
  const body = tryJson(text) ?? (error instanceof Error ? value : error);
  const inner = isObject(body) && isObject(body.error) ? body.error : body;
  const message = ((sentenceIn(body) ?? (text.trim() || withCause(error))) + upstreamIn(inner)).slice(
    0,
    LONGEST,
  );
  const said = `${message} ${isErrorBody(body) ? JSON.stringify(body, withoutGeneration).slice(0, LONGEST) : ""}`;
  return {
    status: typeof statusCode === "number" && statusCode >= 400 ? statusCode : undefined,
    message,
    said,
    headers: isObject(responseHeaders) ? responseHeaders : {},
    unsendable: UNSENDABLE.test(String(name)),
    isInvalid: INVALID.test(said),
  };
}

/** OpenRouter's own sentence is only "Provider returned error". What that provider said is beside it. */
function upstreamIn(error: unknown): string {
  const metadata = isObject(error) ? error.metadata : undefined;
  const { raw, provider_name: provider = "the provider" } = isObject(metadata) ? metadata : {};
  const sentence = sentenceIn(typeof raw === "string" ? tryJson(raw) : raw) ?? sentenceIn(raw);
  return sentence ? ` (${provider}: ${sentence})` : "";
}

/** Groq quotes what the model wrote, and those words must not be taken for the server's. */
function withoutGeneration(key: string, value: unknown): unknown {
  return key === "failed_generation" ? "" : value;
}

function isErrorBody(body: unknown): boolean {
  return isObject(body) && ("error" in body || "message" in body || "detail" in body);
}

function sentenceIn(body: unknown): string | undefined {
  if (typeof body === "string") return body || undefined;
  if (Array.isArray(body)) return sentenceIn(body[0]);
  return isObject(body) ? sentenceIn(body.error ?? body.message ?? body.detail) : undefined;
}

function withCause(error: unknown): string {
  if (!(error instanceof Error)) return isObject(error) ? JSON.stringify(error) : String(error);
  const { message, cause } = error;
  // A refused connection to a name with several addresses has a code and no message.
  const reason = isObject(cause) ? String(cause.message || cause.code || "") : "";
  return message.includes(reason) ? message : `${message.replace(/[:. ]+$/, "")}: ${reason}`;
}
