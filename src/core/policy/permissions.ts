import type { NodeSpec } from "../spec.js";
import type { Requester } from "../state.js";

/** A run with no requester was started by the program that holds the store, which may do anything. */
export function lackingScopes(node: Pick<NodeSpec, "scopes">, requester: Requester | undefined): string[] {
  return requester ? node.scopes.filter((scope) => !requester.scopes?.includes(scope)) : [];
}
