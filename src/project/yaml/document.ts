import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  visit,
  type ErrorCode as YamlCode,
} from "yaml";
import { ConvokeError, messageOf } from "../../core/errors.js";
import { isObject, type JsonObject, toJson } from "../../core/json.js";
import type { Trail } from "../../schemas/options.js";
import { flawOfNumber, slipAt } from "../slips.js";
import { placeIn, readFileText, shortPath } from "../text.js";
import { placed } from "../thrown.js";

/** A YAML file's data, and the way back from a part of it to where that was written. */
export interface YamlFile {
  readonly data: JsonObject;
  /** The place of the value at these keys, or of its key, or else of the nearest thing above it. */
  place(at: Trail, part?: "key" | "value"): string;
  fault(at: Trail, problem: string): ConvokeError;
  /** Runs one of the library's checks, and gives what it refuses a place beneath `base`. */
  check<Result>(base: Trail, check: () => Result): Result;
}

/** What one anchor may expand to. An alias bomb passes this within its first few lines. */
const MOST_ALIASES = 1000;

const PROBLEMS: Partial<Record<YamlCode, (found: string) => string>> = {
  DUPLICATE_KEY: (key) => `"${key}" is defined twice here. Rename or remove one.`,
  MULTIPLE_DOCS: () => 'A second YAML document begins here. Remove the "---".',
  TAB_AS_INDENT: () => "This line is indented with a tab. YAML takes only spaces.",
  BLOCK_AS_IMPLICIT_KEY: () =>
    'A mapping cannot begin here. Check the indentation, and quote text that holds ": ".',
};

const CONFIG_SHAPE = 'The config must be a mapping, with keys such as "tools", "agents" and "teams".';

/** `shape` is what to say of a file that is not a mapping. */
export async function readYaml(file: string, shape = CONFIG_SHAPE): Promise<YamlFile> {
  // YAML allows a lone CR to end a line, and the parser does not.
  const text = (await readFileText(file, "bad-config")).replace(/\r(?!\n)/g, "\n");
  const placeAt = (offset: number): string => placeIn(shortPath(file), text, offset);
  const fault = (offset: number, problem: string): ConvokeError =>
    new ConvokeError("bad-config", `${placeAt(offset)}  ${problem}`);
  const document = parseDocument(text, { merge: true, stringKeys: true, prettyErrors: false });
  const [flaw] = [...document.errors, ...document.warnings];
  if (flaw) {
    const [offset] = flaw.pos;
    const found = /^["']?([^:\n"']*)/.exec(text.slice(offset))?.[1] ?? "";
    const problem = PROBLEMS[flaw.code]?.(found) ?? `This is not valid YAML: ${flaw.message}.`;
    throw fault(offset, problem + slipAt(text, offset));
  }
  const place: YamlFile["place"] = (at, part = "value") => placeAt(offsetOf(document, at, part));
  return {
    data: dataOf(document, shape, fault),
    place,
    fault: (at, problem) => fault(offsetOf(document, at, "value"), problem),
    check(base, check) {
      try {
        return check();
      } catch (error) {
        if (!(error instanceof ConvokeError)) throw error;
        const part = error.message.includes("unknown option") ? "key" : "value";
        throw placed(place([...base, ...error.at], part), error);
      }
    },
  };
}

function dataOf(
  document: Document,
  shape: string,
  fault: (offset: number, problem: string) => Error,
): JsonObject {
  const anchors = new Set<string>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node) && !anchors.has(node.source)) {
        throw fault(
          startOf(node) ?? 0,
          `"*${node.source}" names no anchor above it. If it is text, quote it.`,
        );
      }
      const flaw = isScalar(node) && typeof node.value === "number" && flawOfNumber(node.source ?? "");
      if (flaw) throw fault(startOf(node) ?? 0, flaw);
      if (node.anchor) anchors.add(node.anchor);
    },
  });
  try {
    const data = toJson(document.toJS({ maxAliasCount: MOST_ALIASES }), "The file");
    if (isObject(data)) return data;
  } catch (error) {
    const bomb = `Its aliases expand more than ${MOST_ALIASES} times. Write the repeated parts out.`;
    throw fault(0, error instanceof ReferenceError ? bomb : messageOf(error));
  }
  throw fault(0, shape);
}

function offsetOf(document: Document, at: Trail, part: "key" | "value"): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of at) {
    const parent = isAlias(node) ? node.resolve(document) : node;
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === String(step))
      : undefined;
    node = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
    // A block begins on the line after its key, and the key says more.
    const preferred = part === "value" && isScalar(node) ? node : pair?.key;
    offset = startOf(preferred) ?? startOf(node) ?? offset;
  }
  return offset;
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
