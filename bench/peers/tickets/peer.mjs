import { EventEmitter, once } from "node:events";
import { forkPeer } from "../sample.mjs";

const PATIENCE_MS = 120_000;

/** A peer in a process of its own. */
export async function start(system, { team }) {
  // Mastra and LangChain's OpenAI client both need Node 22.
  const child = forkPeer(new URL("child.mjs", import.meta.url), { system, team }, { node22: true });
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
