/** From an MCP tool's result to one value. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import { canonical, isList, isObject, type Json, toJson } from "../core/json.js";
import { tryJson } from "../core/outside-json.js";

/** The text, or else the structured content with any text that says more. */
export function outputOf({ content, structuredContent }: CallToolResult, takesText: boolean): Json {
  const texts = content.map(textOfPart);
  if (structuredContent === undefined) return texts.join("\n");
  const structured = toJson(structuredContent, "The result");
  // MCP has servers repeat structured content as text, for older clients.
  const known = new Set(formsOf(structured).map(canonical));
  const isRepeat = (text: string): boolean =>
    known.has(canonical(text)) || known.has(canonical(tryJson(text) ?? text));
  const text = texts.filter((one) => one.trim() !== "" && !isRepeat(one)).join("\n");
  if (text === "" || !takesText) return structured;
  const fields = isObject(structured) ? structured : { result: structured };
  let name = "text";
  while (Object.hasOwn(fields, name)) name = `_${name}`;
  return { ...fields, [name]: text };
}

/** Servers wrap a text or a list in an object with one field, and repeat what is inside, a list item by item. */
function formsOf(structured: Json): Json[] {
  const values = isObject(structured) ? Object.values(structured) : [];
  const inner = values.length === 1 ? (values[0] ?? null) : structured;
  return [structured, inner, ...(isList(inner) ? inner : [])];
}

function textOfPart(part: CallToolResult["content"][number]): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "resource_link":
      return `[${[part.uri, part.title ?? part.name, part.description].filter(Boolean).join(": ")}]`;
    case "resource":
      return "text" in part.resource ? part.resource.text : `[${part.resource.uri}, not shown]`;
    default:
      return `[${part.mimeType}, not shown]`;
  }
}
