/**
 * Some models write their reasoning into their text, ahead of the answer. It is told from the answer here, once, by the
 * same rule for streamed text as for the stored reply. A tag anywhere else is part of the answer.
 */
import { type ReplyPart, textOfParts } from "../../core/model.js";

/** Whether the server's chat template opens `<think>` itself. Undefined where that is not known. */
type StartsThinking = boolean | undefined;

const OPENINGS = ["<think>", "<thinking>"];
export const OPENED = /^\s*<think(?:ing)?>/;
export const CLOSE = /<\/think(?:ing)?>/;
const LONGEST_TAG = "</thinking>".length;

interface Split {
  readonly reasoning: string;
  /** Absent while the reasoning has not ended. */
  readonly answer?: string;
}

/** Undefined for a text that is all answer. */
function split(text: string, startsThinking: StartsThinking): Split | undefined {
  const start = OPENED.exec(text)?.[0].length ?? 0;
  const close = CLOSE.exec(text);
  if (!close) return start > 0 ? { reasoning: text.slice(start) } : undefined;
  const [before, after] = [text.slice(start, close.index), text.slice(close.index + close[0].length)];
  const endsReasoning = start > 0 || (startsThinking ?? isWrittenAsByAModel(before, after));
  return endsReasoning ? { reasoning: before, answer: after.trimStart() } : undefined;
}

/** A real closing tag has its own line or follows a full stop. A quoted one is inside a sentence, code or JSON. */
function isWrittenAsByAModel(before: string, after: string): boolean {
  const isQuoted =
    before.includes("<think") || before.split("```").length % 2 === 0 || /^\s*[{["]/.test(before);
  const end = before.slice(-2);
  const hasOwnLine = /(^|\n)$/.test(end) && /^\r?\n/.test(after);
  return !isQuoted && (hasOwnLine || /[\p{L}\p{N}][.!?。！？]$/u.test(end));
}

/** The same reply, with the reasoning that opened its text as a part of its own. */
export function withReasoningApart(parts: readonly ReplyPart[], startsThinking: StartsThinking): ReplyPart[] {
  const isApartAlready = parts.some(({ type }) => type === "reasoning");
  const found = split(textOfParts(parts), startsThinking ?? (isApartAlready ? false : undefined));
  const first = parts.findIndex(({ type }) => type === "text");
  if (!found) return [...parts];
  return parts.flatMap((part, at): ReplyPart[] => {
    if (part.type !== "text") return [part];
    const apart: ReplyPart[] =
      at === first
        ? [
            { type: "reasoning", text: found.reasoning.trim() },
            { ...part, text: found.answer ?? "" },
          ]
        : [{ ...part, text: "" }];
    return apart.filter((one) => one.type === "call" || one.text !== "" || one.carry);
  });
}

/**
 * Passes streamed text on without its reasoning, wherever the pieces split a tag. `didStartThinking` says that an
 * earlier reply began inside a block, so that this one is held back until it is clear whether it does too.
 */
export function createThinkFilter(
  startsThinking: StartsThinking,
  didStartThinking: boolean,
  onText: (delta: string) => void = () => {},
) {
  let state: "opening" | "thinking" | "thought" | "answering" = "opening";
  let text = "";
  let head = "";
  /** The end of the text, where a tag may have been split. Searching all of it for each piece would be quadratic. */
  let tail = "";

  function show(piece: string): void {
    const shown = state === "thought" ? piece.trimStart() : piece;
    if (shown === "") return;
    state = "answering";
    onText(shown);
  }

  function release(): void {
    const found = split(text, startsThinking);
    state = found ? "thought" : "answering";
    show(found ? (found.answer ?? "") : text);
  }

  return {
    push(delta: string) {
      text += delta;
      if (state === "thought" || state === "answering") return show(delta);
      const recent = tail + delta;
      tail = recent.slice(-LONGEST_TAG - 2);
      if (state === "opening") {
        head = (head + delta).trimStart();
        if (OPENINGS.some((tag) => tag.startsWith(head))) return;
        if (!OPENED.test(head) && !(startsThinking ?? didStartThinking)) return release();
        state = "thinking";
      }
      // What follows the tag tells whether it has a line of its own.
      if (/<\/think(?:ing)?>\r?[^\r]/.test(recent)) release();
    },
    /** Shows what was held back, and says whether the reply began inside a block that it never opened. */
    end(): boolean {
      if (state === "opening" || state === "thinking") release();
      return !OPENED.test(text) && split(text, startsThinking) !== undefined;
    },
  };
}
