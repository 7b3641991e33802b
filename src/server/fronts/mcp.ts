/** MCP over Streamable HTTP. Nothing outlives a request, so any server on the store can take the next. */

import {
  type CallToolResult,
  createMcpHandler,
  localhostAllowedOrigins,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import type { Update } from "../../views/types.js";
import type { ApiError, RunView } from "../api.js";
import { Refusal, refusalFor } from "../http/errors.js";
import type { Call } from "../http/route.js";
import { version } from "../version.js";
import { converses, hasEnded, offered, questionsFor, settled } from "./jobs.js";
import { ANSWER, GET_RUN, type McpTool, toolsFor } from "./mcp-tools.js";
import { progressOf, staffWordsFor, urlOf, wordsFor } from "./words.js";

/** The official clients give up on a call after 60 s. */
const WAIT_S = 50;

const NO_STREAM: ApiError = {
  error: { code: "bad-usage", message: "This MCP server keeps no sessions. POST each message." },
};

export async function serveMcp(call: Call): Promise<Response> {
  checkOrigin(call);
  if (call.http.req.method !== "POST")
    return Response.json(NO_STREAM, { status: 405, headers: { allow: "POST" } });
  return createMcpHandler(() => serverFor(call)).fetch(call.http.req.raw, { parsedBody: call.body });
}

/** The Host header cannot be trusted: after DNS rebinding, a page's Origin and Host match. */
function checkOrigin({ hub, http }: Call): void {
  const { url } = hub.services.config.hub ?? {};
  const hosts = [
    ...localhostAllowedOrigins(),
    ...(url ? [new URL(url).hostname] : []),
    ...(hub.config.mcpOrigins ?? []),
  ];
  if (validateOriginHeader(http.req.header("origin"), hosts).ok) return;
  throw new Refusal(
    "forbidden",
    "Requests from this Origin are not allowed. Add its host to server.mcpOrigins.",
  );
}

function serverFor(call: Call): McpServer {
  const tools = toolsFor(call);
  const mcp = new McpServer({ name: "convoke", version });
  // The tools never change while the server runs. So a subscription is acknowledged with nothing in it, and ends.
  mcp.server.registerCapabilities({ tools: { listChanged: false } });
  // Not `registerTool`, which would check each input a second time, and by other rules than the run's.
  mcp.server.setRequestHandler("tools/list", () => ({ tools: tools.map(({ listing }) => listing) }));
  mcp.server.setRequestHandler("tools/call", async ({ params }, context) => {
    const tool = tools.find(({ listing }) => listing.name === params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${params.name}".`);
    const result = await use(call, tool, params.arguments ?? {}, context);
    return mcp.server.projectCallToolResult(result, undefined);
  });
  return mcp;
}

/** A refusal is a result and not a protocol error, so that the calling model can read it and do better. */
async function use(
  call: Call,
  tool: McpTool,
  given: Record<string, unknown>,
  context: ServerContext,
): Promise<CallToolResult> {
  try {
    return await toolResultOf(
      call,
      await settled(call, WAIT_S, () => tool.act(call, given), reporter(context)),
    );
  } catch (error) {
    const { status, body } = refusalFor(error, call.http);
    if (status >= 500) call.hub.log.error({ err: error, run: call.http.get("run") }, "MCP tool failed");
    return { isError: true, content: [{ type: "text", text: body.error.message }], structuredContent: body };
  }
}

function reporter({ mcpReq }: ServerContext): (update: Update) => Promise<void> {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  return async (update) => {
    const message = progressOf(update);
    if (progressToken === undefined || message === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    await mcpReq.notify({ method: "notifications/progress", params });
  };
}

/** Some clients show a model only the text, and some only the data, so each says all that matters. */
async function toolResultOf(call: Call, view: RunView): Promise<CallToolResult> {
  const { id, status, output, error, writes, missing, doubts, thread, stopped } = view;
  const asks = view.asks.map(({ id, kind, message, to }) => ({ id, kind, message, to }));
  const staff = await staffWordsFor(call, view);
  const next = nextSteps(call, view).join(" ") || undefined;
  const text = [wordsFor(call, view), ...staff, ...(next ? [next] : [])].join("\n\n");
  const data = {
    ...{ id, status, output, error, writes, missing, doubts, asks, thread, stopped, next },
    staff: staff.length > 0 ? staff : undefined,
    url: urlOf(call, view),
  };
  return { isError: status === "failed", content: [{ type: "text", text }], structuredContent: data };
}

function nextSteps(call: Call, view: RunView): string[] {
  const { id: run, name, thread, stopped } = view;
  const look = `To see how it stands, call ${GET_RUN} with ${JSON.stringify({ run })}.`;
  const more = `If the user says anything else about it, such as a change of mind, call ${name} with their words as "request", and ${JSON.stringify({ thread })}.`;
  const takesThread = offered(call).some((spec) => spec.name === name && converses(call, spec));
  const talk = thread !== undefined && takesThread ? [more] : [];
  if (hasEnded(view)) return stopped?.why === "staff" ? [look, ...talk] : [];
  const [question] = questionsFor(call.caller, view);
  if (!question) return ["Do not start it again.", look, ...talk];
  const names = JSON.stringify({ run, ask: question.id });
  const put =
    question.kind === "confirm"
      ? `Only the user can confirm this, so put it to them. Then call ${ANSWER} with ${names} and the "answer" "yes" or "no".`
      : `Put this question to the user. Then call ${ANSWER} with ${names} and their "answer".`;
  return [put, ...talk];
}
