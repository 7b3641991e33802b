import { codeOf } from "../http/outbound.js";
import type { Complaint } from "./providers/complaint.js";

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
