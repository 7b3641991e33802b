/** Between a value and the parts of an A2A message, for our agents and for other people's. */
import type { Part } from "@a2a-js/sdk";
import type { Json } from "../core/json.js";

/** Null goes as text, since the SDK reads a part whose data is null as an empty one. */
export function partOf(value: Json): Part {
  const rest = { metadata: undefined, filename: "" };
  return typeof value === "string" || value === null
    ? { ...rest, content: { $case: "text", value: String(value) }, mediaType: "text/plain" }
    : { ...rest, content: { $case: "data", value }, mediaType: "application/json" };
}

export function isFile({ content }: Part): boolean {
  return content?.$case === "raw" || content?.$case === "url";
}

/** Parts that are all text are one text, and a lone part is its value. Any other mixture is a list. */
export function valueOfParts(parts: readonly Part[], betweenTexts: string): Json {
  const values = parts.map(valueOfPart);
  if (values.every((value) => typeof value === "string")) return values.join(betweenTexts);
  return values.length === 1 ? (values[0] ?? null) : values;
}

/** A file is described, and never fetched. */
function valueOfPart({ content, filename, mediaType }: Part): Json {
  if (content?.$case === "url") return { filename, mediaType, url: content.value };
  if (content?.$case === "raw") return { filename, mediaType, base64: content.value.toString("base64") };
  return content?.value ?? null;
}
