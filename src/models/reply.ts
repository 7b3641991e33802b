import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { isObject, type JsonObject, MAX_JSON_BYTES, toJson } from "../core/json.js";
import type { Finish, ModelRequest, ReplyPart } from "../core/model.js";
import { type ChatChunks, callsAtOneIndex, createChatChunks, readChunk } from "./providers/chat-chunks.js";
import type { Maker } from "./providers/maker.js";
import { wireName, withOwnFields } from "./providers/tool-names.js";

/** A reply as far as it has arrived. */
export interface Draft {
  readonly blocks: Block[];
  /** Clients use a block's id again once it has ended. */
  readonly open: Map<string, Block>;
  /** Characters received. */
  size: number;
  /** The arguments of tool calls that have not ended. They count as output if the stream breaks. */
  pending: string;
  readonly chunks: ChatChunks;
  model?: string;
  usage?: LanguageModelV3Usage;
  finish?: LanguageModelV3FinishReason;
}

interface Block {
  readonly type: ReplyPart["type"];
  readonly id: string;
  readonly name: string;
  text: string;
  readonly metadata: SharedV3ProviderMetadata;
}

export function createDraft(): Draft {
  return { blocks: [], open: new Map(), size: 0, pending: "", chunks: createChatChunks() };
}

/** Adds a part to the draft. Throws the error that a part carries. */
export function record(draft: Draft, part: LanguageModelV3StreamPart): void {
  switch (part.type) {
    case "text-start":
    case "text-delta":
    case "text-end":
    case "reasoning-start":
    case "reasoning-delta":
    case "reasoning-end": {
      const type = part.type.startsWith("text") ? "text" : "reasoning";
      const key = `${type} ${part.id}`;
      const block = draft.open.get(key) ?? addBlock(draft, type);
      if (part.type.endsWith("end")) draft.open.delete(key);
      else draft.open.set(key, block);
      extend(draft, block, "delta" in part ? part.delta : "", part.providerMetadata);
      break;
    }
    case "tool-input-delta":
      draft.pending += part.delta;
      draft.size += part.delta.length;
      break;
    case "tool-call":
      draft.size -= draft.pending.length;
      draft.pending = "";
      if (part.providerExecuted) break;
      extend(
        draft,
        addBlock(draft, "call", part.toolCallId, part.toolName),
        part.input,
        part.providerMetadata,
      );
      break;
    case "raw":
      // A client keeps only the fields of an error that it knows.
      if (isObject(part.rawValue) && part.rawValue.error) throw part.rawValue;
      readChunk(draft.chunks, part.rawValue);
      break;
    case "response-metadata":
      draft.model ||= part.modelId;
      break;
    case "finish":
      draft.usage = part.usage;
      draft.finish = part.finishReason;
      break;
    case "error":
      throw part.error;
  }
  if (Math.max(draft.size, draft.chunks.size) > MAX_JSON_BYTES)
    throw new Error("The reply is over the limit of 10 MB.");
}

function addBlock(draft: Draft, type: Block["type"], id = "", name = ""): Block {
  const block = { type, id, name, text: "", metadata: {} };
  draft.blocks.push(block);
  return block;
}

function extend(draft: Draft, block: Block, text: string, metadata: SharedV3ProviderMetadata = {}): void {
  block.text += text;
  draft.size += text.length;
  // A signature may come with any event of its block, and a later event may repeat only the item's id.
  for (const [provider, fields] of Object.entries(metadata)) {
    const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
    if (given.length > 0)
      block.metadata[provider] = { ...block.metadata[provider], ...Object.fromEntries(given) };
  }
}

/** Why the model stopped. Throws unless the stream says that the reply is whole or why it is not. */
export function finishOf({ finish }: Draft): Finish {
  if (finish?.unified === "stop" || finish?.unified === "tool-calls") return "stop";
  if (finish?.unified === "length") return "length";
  if (finish?.unified === "content-filter") return "filtered";
  // AI SDK 7 has this reason, for a reply that its provider broke off.
  if (String(finish?.unified) === "interrupted") throw new Error("The provider interrupted the reply.");
  if (!finish?.raw) throw new Error("The stream ended without a finish reason.");
  // Compatible servers have words of their own, which the clients report as "other".
  if (finish.unified === "error" || /error|abort|cancel|fail|malformed|insufficient/i.test(finish.raw)) {
    throw new Error(`The reply ended with the finish reason "${finish.raw}".`);
  }
  if (/length|max_tokens/i.test(finish.raw)) return "length";
  return /sensitive|filter|safety/i.test(finish.raw) ? "filtered" : "stop";
}

export function partsOf(draft: Draft, request: ModelRequest, maker: Maker | undefined): ReplyPart[] {
  const tools = new Map(request.tools.map((tool) => [wireName(tool.name), tool]));
  const uniqueId = idsAfter(request);
  const isWhole = finishOf(draft) === "stop";
  return mendedBlocks(draft).flatMap(({ type, id, name, text, metadata }): ReplyPart[] => {
    const carried = carryOf(metadata);
    if (type !== "call") return text !== "" || carried ? [{ type, text, ...carried }] : [];
    // Several providers write nothing for a tool that takes no arguments.
    const written = isWhole && text.trim() === "" ? "{}" : text;
    const tool = tools.get(name);
    const given = tool ? withOwnFields(written, tool.input, maker) : written;
    return [{ type, id: uniqueId(id), name: tool?.name ?? name, arguments: given, ...carried }];
  });
}

/** The blocks that the client gave, with what only the raw chunks tell. */
function mendedBlocks({ blocks, chunks }: Draft): Block[] {
  const calls = callsAtOneIndex(chunks)?.map(({ id, name, text }): Block => {
    const metadata = blocks.find((block) => block.type === "call" && block.id === id)?.metadata ?? {};
    return { type: "call", id, name, text, metadata };
  });
  const mended = calls ? [...blocks.filter(({ type }) => type !== "call"), ...calls] : blocks;
  if (chunks.details.length === 0) return mended;
  const metadata = { openaiCompatible: { reasoning_details: JSON.parse(JSON.stringify(chunks.details)) } };
  return [{ type: "reasoning", id: "", name: "", text: "", metadata }, ...mended];
}

function carryOf(metadata: SharedV3ProviderMetadata): { carry: JsonObject } | undefined {
  if (Object.keys(metadata).length === 0) return undefined;
  const carry = toJson(metadata, "The provider's metadata");
  return isObject(carry) ? { carry } : undefined;
}

/** Some servers give no id, or number each turn's calls from zero. An id must be unique in the conversation. */
function idsAfter({ messages }: ModelRequest): (id: string) => string {
  const parts = messages.flatMap((message) => (message.role === "assistant" ? message.parts : []));
  const used = new Set(parts.flatMap((part) => (part.type === "call" ? part.id : [])));
  return (given) => {
    let id = given;
    // Nine letters and digits, which is all that Mistral accepts.
    for (let n = used.size; id.trim() === "" || used.has(id); n++) id = `call${String(n).padStart(5, "0")}`;
    used.add(id);
    return id;
  };
}
