import { EventEmitter, once } from "node:events";
import { dateLine } from "../../../src/prompts/date.ts";
import { forkPeer } from "../sample.mjs";

const PATIENCE_MS = 120_000;

/** Convoke tells its lead and each agent the date, so a peer's supervisor and agents get the same line. */
function dated({ supervisor, members, alone }) {
  const line = `\n\n${dateLine(new Date().toISOString().slice(0, 10), "UTC")}`;
  const told = (agent) => ({ ...agent, instructions: agent.instructions + line });
  return { supervisor: supervisor && supervisor + line, members: members?.map(told), alone: told(alone) };
}

/** A peer in a process of its own. */
export async function start(system, { team }) {
  // Mastra and LangChain's OpenAI client both need Node 22.
  const child = forkPeer(
    new URL("child.mjs", import.meta.url),
    { system, team: dated(team) },
    { node22: true },
  );
  const exited = once(child, "exit");
  const died = exited.then(([code, signal]) => [{ error: `Its process ended with ${signal ?? code}.` }]);
  const replies = new EventEmitter();
  child.on("message", (message) => replies.emit(message.url, message));
  const next = async (name) => {
    const reply = once(replies, name, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const [{ error, answer }] = await Promise.race([reply, died]);
    if (error !== undefined) throw new Error(error);
    return answer;
  };
  const close = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  await next("ready").catch(async (error) => {
    await close();
    throw error;
  });
  return {
    settle({ url, script }) {
      child.send({ url, ticket: script.ticket.text });
      return next(url);
    },
    close,
  };
}
