import type { ToolOffer } from "../../core/model.js";
import type { BuiltinTool } from "../../core/spec.js";

const TEXT = { type: "string" };
const TAGS = { type: "array", items: TEXT };

/** The tools that Convoke itself offers an agent. */
export const BUILTIN_OFFERS: Readonly<Record<BuiltinTool, Omit<ToolOffer, "name">>> = {
  ask_requester: {
    description: "Ask the requester something that you cannot find out, and wait for the answer.",
    input: { type: "object", properties: { question: TEXT }, required: ["question"] },
  },
  publish_note: {
    description: "Share a finding with the other agents of this run. Nothing else of your work is shared.",
    input: {
      type: "object",
      properties: { text: TEXT, tags: TAGS, confidence: { type: "number", minimum: 0, maximum: 1 } },
      required: ["text"],
    },
  },
  find_notes: {
    description: "Look up what other agents of this run have published, by tag or by text.",
    input: { type: "object", properties: { tag: TEXT, text: TEXT } },
  },
  withdraw: {
    description:
      "Stops the unfinished earlier work, when the requester takes it back or wants something else in its place. Never for a question about it. With calls, stops only those ids.",
    input: { type: "object", properties: { reason: TEXT, calls: TAGS }, required: ["reason"] },
  },
  search_conversation: {
    description: "Searches all of this conversation.",
    input: { type: "object", properties: { query: TEXT }, required: ["query"] },
  },
  hand_over: {
    description:
      "Hands this conversation to a member of staff, when the requester asks for a person or you cannot help.",
    input: { type: "object", properties: { reason: TEXT }, required: ["reason"] },
  },
  search_memory: {
    description: "Searches what the requester has said in any conversation, by its words.",
    input: { type: "object", properties: { query: TEXT }, required: ["query"] },
  },
  remember: {
    description:
      "Keeps a lasting fact that the requester has told you, such as a preference, for later conversations. quote is their exact words. topic is a word or two; it replaces the fact that has the same topic.",
    input: { type: "object", properties: { topic: TEXT, quote: TEXT }, required: ["topic", "quote"] },
  },
  read_more: {
    description: "Reads more of what was shown only in part.",
    input: {
      type: "object",
      properties: { id: TEXT, offset: { type: "integer", minimum: 0 }, find: TEXT },
      required: ["id"],
    },
  },
};
