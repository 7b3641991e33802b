import { z } from "zod";
import { Registration } from "../src/remote/contract.js";
import { Delegated, Delegation, Message, Reply, Result } from "../src/remote/protocol.js";

const SOURCES = {
  message: Message,
  reply: Reply,
  result: Result,
  registration: Registration,
  delegation: Delegation,
  delegated: Delegated,
};

/** By file name, from the schemas that the hub itself checks with. */
export const SCHEMAS: ReadonlyMap<string, object> = new Map(
  Object.entries(SOURCES).map(([name, schema]) => [
    `${name}.schema.json`,
    z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }),
  ]),
);
