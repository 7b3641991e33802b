import type { Memory } from "../../conversation/memory/memory.js";
import type { DeciderFlags, Flags } from "../flags.js";
import { oneLine, table } from "../format.js";
import { printEither } from "../output.js";
import { deciderOf, reading } from "../session.js";

export { deleteFact as delete };

export async function facts(flags: Flags, requester: string): Promise<void> {
  const all = await withMemory(flags, requester, (memory) => memory.facts());
  const rows = all.map(({ topic, text, at, source: { by, run } }) =>
    [topic, at, by === undefined ? `run ${run}` : `corrected by ${by}`, text].map((cell) => oneLine(cell)),
  );
  printEither(flags, all, () =>
    all.length > 0 ? table([["TOPIC", "AT", "SOURCE", "TEXT"], ...rows]) : "No fact is kept.",
  );
}

export async function search(
  flags: Flags & { limit: number },
  requester: string,
  query: string,
): Promise<void> {
  const found = await withMemory(flags, requester, (memory) => memory.search(query, { limit: flags.limit }));
  const rows = found.map(({ text, at, thread }) => [at, thread, text].map((cell) => oneLine(cell)));
  printEither(flags, found, () =>
    found.length > 0 ? table([["AT", "THREAD", "TEXT"], ...rows]) : "Nothing was found.",
  );
}

export async function correct(
  flags: DeciderFlags,
  requester: string,
  topic: string,
  text: string,
): Promise<void> {
  const { by } = deciderOf(flags);
  const fact = await withMemory(flags, requester, (memory) => memory.correct(topic, text, { by }));
  printEither(flags, fact, () => `Corrected "${fact.topic}".`);
}

async function deleteFact(flags: Flags, requester: string, topic: string): Promise<void> {
  await withMemory(flags, requester, (memory) => memory.delete(topic));
  printEither(flags, { deleted: topic }, () => `Deleted "${topic}".`);
}

export async function clear(flags: Flags, requester: string): Promise<void> {
  await withMemory(flags, requester, (memory) => memory.clear());
  printEither(
    flags,
    { cleared: requester },
    () => `Cleared the memory of ${requester}. Their threads and runs stay.`,
  );
}

function withMemory<Result>(
  flags: Flags,
  requester: string,
  use: (memory: Memory) => Promise<Result>,
): Promise<Result> {
  return reading(flags, ({ app }) => use(app.memory({ requester, tenant: flags.tenant })));
}
