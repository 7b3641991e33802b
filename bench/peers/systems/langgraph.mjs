import { randomUUID } from "node:crypto";
import { POOL_SIZE, requireSynced, sqlite } from "../stores.mjs";

/** What LangGraph's two APIs share. `build(shape, checkpointer)` gives a function of a run's options. */
export async function openWith(build, { store, shapes, synced }) {
  const checkpointer = await (store.startsWith("postgres:") ? onPostgres(store) : onSqlite(store, synced));
  const options = { recursionLimit: 10_000, ...(synced && { durability: "sync" }) };
  const runs = shapes.map((shape) => {
    const invoke = build(shape, checkpointer);
    return () => invoke({ ...options, configurable: { thread_id: randomUUID() } });
  });
  const { db } = checkpointer;
  return { runs, verify: () => synced && db && requireSynced(db.pragma("synchronous", { simple: true })) };
}

async function onSqlite(path, synced) {
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  const database = sqlite(path);
  if (synced) database.pragma("synchronous = FULL");
  return new SqliteSaver(database);
}

async function onPostgres(connectionString) {
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
  const { Pool } = await import("pg");
  const saver = new PostgresSaver(new Pool({ connectionString, max: POOL_SIZE }));
  await saver.setup();
  return saver;
}
