/** Which of an MCP server's errors show that the tool never ran. */
import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/client";

const HEADER_MISMATCH = -32020;

const TURNED_AWAY: readonly number[] = [
  ProtocolErrorCode.ParseError,
  ProtocolErrorCode.InvalidRequest,
  ProtocolErrorCode.MethodNotFound,
  ProtocolErrorCode.InvalidParams,
  ProtocolErrorCode.UnsupportedProtocolVersion,
  HEADER_MISMATCH,
];

/** The official servers also say "invalid params" of a tool that ran, when they find fault with what it gave. */
const AFTER_RUNNING =
  /Output validation error|Invalid (tools\/call|task creation) result|Elicitation response/;

export function isRejectedCall(error: unknown): boolean {
  return (
    error instanceof ProtocolError && TURNED_AWAY.includes(error.code) && !AFTER_RUNNING.test(error.message)
  );
}

/** The official TypeScript and Python servers report bad arguments and unknown tools as a result with `isError`. */
export function isRejectedResult(tool: string, text: string): boolean {
  const openings = ["MCP error -32602:", "Input validation error:", `Unknown tool: ${tool}`];
  const pydantic = /^Error executing tool \S+: \d+ validation errors? for \w+Arguments\n/;
  return (openings.some((one) => text.startsWith(one)) || pydantic.test(text)) && !AFTER_RUNNING.test(text);
}
