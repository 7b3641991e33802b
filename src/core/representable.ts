/** Finds what `JSON.stringify` would drop or change without a word. */
import { ConvokeError } from "./errors.js";

interface Loss {
  readonly found: string;
  readonly fix: string;
}

const AS_DATA = "Give plain objects, lists, text and numbers.";

/** Throws unless JSON carries all of the value. An `undefined` is a value left out, so nothing is lost with it. */
export function assertRepresentable(whole: unknown, what: string, maxDepth: number): void {
  const trail: (string | number)[] = [];
  const refuse = (loss: Loss | undefined): void => {
    if (!loss) return;
    const place = trail.length > 0 ? ` at ${trail.join(".")}` : "";
    const message = `${what} holds ${loss.found}${place}, which JSON cannot carry. ${loss.fix}`;
    throw new ConvokeError("bad-input", message);
  };
  const visit = (given: unknown): void => {
    const isConverted = hasToJson(given);
    if (isConverted) refuse(lossInToJson(given));
    const value = isConverted ? given.toJSON(String(trail.at(-1) ?? "")) : given;
    refuse(lossOf(value));
    if (typeof value !== "object" || value === null) return;
    if (trail.length >= maxDepth)
      throw new ConvokeError(
        "too-large",
        `${what} is circular or nested past the limit of ${maxDepth} levels.`,
      );
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      trail.push(key);
      visit(item);
      trail.pop();
    }
  };
  visit(whole);
}

function hasToJson(value: unknown): value is { toJSON(key: string): unknown } {
  return (
    typeof value === "object" && value !== null && "toJSON" in value && typeof value.toJSON === "function"
  );
}

/** A class's own `toJSON` is taken at its word, but a Buffer's gives a list of numbers, and an invalid Date's null. */
function lossInToJson(value: object): Loss | undefined {
  if (ArrayBuffer.isView(value)) return bytes("a Buffer");
  const isInvalid = value instanceof Date && Number.isNaN(value.getTime());
  return isInvalid ? { found: "an invalid Date", fix: "Give a valid one, or null." } : undefined;
}

function lossOf(value: unknown): Loss | undefined {
  switch (typeof value) {
    case "number":
      return Number.isFinite(value)
        ? undefined
        : { found: String(value), fix: "Give a finite number, or null." };
    case "bigint":
      return { found: "a BigInt", fix: "Give its digits as text." };
    case "function":
    case "symbol":
      return { found: `a ${typeof value}`, fix: AS_DATA };
    case "object":
      return value === null || Array.isArray(value) ? undefined : lossOfObject(value);
    default:
      return undefined;
  }
}

function lossOfObject(value: object): Loss | undefined {
  if (value instanceof Error) return { found: "an Error", fix: "Throw it, or give its message." };
  if (Symbol.toStringTag in value) {
    const found = `a ${value[Symbol.toStringTag]}`;
    if (value instanceof Promise) return { found, fix: "Await it." };
    const isBytes = ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
    return isBytes ? bytes(found) : { found, fix: AS_DATA };
  }
  // JSON sees only an instance's own fields. A getter, or no field at all, shows that its data is elsewhere.
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!isOfClass(prototype) || (Object.keys(value).length > 0 && !hasGetter(prototype))) return undefined;
  const found = `an instance of ${prototype.constructor?.name || "a class"}`;
  return { found, fix: "Copy its data into a plain object, or give the class a toJSON()." };
}

function bytes(found: string): Loss {
  return { found, fix: 'Give text, as with toString("base64"), or a plain list.' };
}

/** Not by comparing with `Object.prototype`, since each `vm` context has its own. */
function isOfClass(prototype: object | null): prototype is object {
  return prototype !== null && Object.getPrototypeOf(prototype) !== null;
}

function hasGetter(prototype: object | null): boolean {
  return (
    isOfClass(prototype) &&
    (Object.values(Object.getOwnPropertyDescriptors(prototype)).some(({ get }) => get) ||
      hasGetter(Object.getPrototypeOf(prototype)))
  );
}
