import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { count } from "./count.mjs";

/** Speaks Chat Completions for the scripted model, and serves the tools to the peers. */
export async function startServer(replyTo) {
  const visits = new Map();
  let opened = 0;

  const server = createServer(async (request, response) => {
    const [, id, kind, name] = request.url.split("/");
    const visit = visits.get(id);
    try {
      const body = await json(request);
      if (kind === "tools") return send(response, 200, await visit.desk.call(name, body, visit.system.views));
      const reply = await complete(body, visit, replyTo);
      return body.stream ? stream(response, reply) : send(response, 200, whole(reply));
    } catch (error) {
      visit?.faults.push(error.message);
      return send(response, 422, { error: { message: error.message } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    /** An address for one ticket in one system, and the record of what is sent to it. */
    visit(settings) {
      const id = String(opened++);
      const url = `http://127.0.0.1:${server.address().port}/${id}`;
      visits.set(id, { ...settings, url, calls: [], faults: [], end: () => visits.delete(id) });
      return visits.get(id);
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

let serial = 0;

async function complete(request, { script, system, delayMs, calls }, replyTo) {
  // A call follows those that were answered before it arrived. Calls that overlap count once.
  const depth = 1 + Math.max(0, ...calls.map((call) => call.depth));
  const delay = sleep(delayMs);
  const { role, text = null, calls: wanted } = replyTo(request, script, system);
  const tool_calls = wanted?.map(({ name, input }, index) => ({
    index,
    id: `call_${serial++}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: text, tool_calls };
  const tokens = count(request, message);
  await delay;
  calls.push({ role, depth, tokens, request, message });
  const prompt_tokens = tokens.instructions + tokens.schemas + tokens.messages;
  return {
    head: { id: `reply_${serial++}`, created: 0, model: request.model },
    usage: { prompt_tokens, completion_tokens: tokens.output, total_tokens: prompt_tokens + tokens.output },
    finish_reason: wanted ? "tool_calls" : "stop",
    message,
  };
}

function whole({ head, usage, finish_reason, message }) {
  return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage };
}

function send(response, status, body) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function stream(response, { head, usage, finish_reason, message }) {
  const events = [
    { choices: [{ index: 0, delta: message }] },
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ].map((part) => JSON.stringify({ ...head, object: "chat.completion.chunk", ...part }));
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end([...events, "[DONE]"].map((event) => `data: ${event}\n\n`).join(""));
}
