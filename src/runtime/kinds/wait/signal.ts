import { ConvokeError, suggest } from "../../../core/errors.js";
import type { Spec, WaitSpec } from "../../../core/spec.js";
import type { Catalog } from "../../../define/catalog.js";

/** The wait that a signal is for. Throws if there is none, or if the signal is not the sender's to send. */
export function waitFor(catalog: Catalog, spec: Spec, name: string, isFromRequester: boolean): WaitSpec {
  const all = Object.values(spec.nodes).filter((node) => node.kind === "wait");
  const waits = all.filter(({ signal }) => signal === name.split(":")[0]);
  const known = all.flatMap(({ signal }) => signal ?? []);
  if (!waits[0])
    throw new ConvokeError(
      "bad-input",
      `Nothing in the run waits for a signal "${name}".${suggest(name, known)}`,
    );
  // Today's code says who may send it, so that a run which was already waiting follows a change.
  const isOpen = (pinned: WaitSpec): boolean => {
    const today = catalog.find(pinned.name)?.spec ?? pinned;
    return today.kind === "wait" && today.from === "requester";
  };
  if (!isFromRequester || waits.every(isOpen)) return waits[0];
  throw new ConvokeError(
    "forbidden",
    `The signal "${name}" is not the requester's to send. It takes an admin.`,
  );
}
