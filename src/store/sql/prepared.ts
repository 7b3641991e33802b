import type { Compilable, CompiledQuery, Kysely, QueryResult } from "kysely";
import type { Tables } from "../formats/schema.js";
import { execute } from "./connection.js";

export type Db = Kysely<Tables>;

/**
 * Builds a query once, and runs it with new values each time: on the hot path, building costs more
 * than running. `build` is handed placeholders, so it may pass them on but never look at them.
 */
export function prepared<Values extends Record<string, unknown>, Row = unknown>(
  build: (values: Values) => Compilable<Row>,
): (db: Db, values: Values) => Promise<QueryResult<Row>> {
  let query: CompiledQuery<Row> | undefined;
  return (db, values) => {
    query ??= build(new Proxy(values, { get: (_, name) => new Placeholder(String(name)) })).compile();
    const parameters = query.parameters.map((one) => (one instanceof Placeholder ? values[one.name] : one));
    return execute<Row>(db, { ...query, parameters });
  };
}

class Placeholder {
  constructor(readonly name: string) {}
}
