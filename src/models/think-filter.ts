export interface ThinkFilter {
  push(delta: string): void;
  /** Shows what was held back, and says whether the reply began inside a block that it never opened. */
  end(): boolean;
}

const TAG = /<(\/?)think(?:ing)?>/;
const TAGS = ["<think>", "<thinking>", "</think>", "</thinking>"];

/**
 * Passes streamed text on without its `<think>` blocks, wherever the pieces split a tag.
 * With `startsThinking`, text is held until the first `</think>`, or to the end if none comes.
 */
export function createThinkFilter(startsThinking: boolean, onText?: (delta: string) => void): ThinkFilter {
  let state: "unsure" | "thinking" | "answering" = startsThinking ? "unsure" : "answering";
  let held = "";
  let tail = "";
  let previous = "";
  let shownAny = false;
  let sawTag = false;
  let beganInside = false;

  function pass(text: string): void {
    previous = text.at(-1) ?? previous;
    if (state === "unsure") held += text;
    if (state !== "answering") return;
    const shown = sawTag && !shownAny ? text.trimStart() : text;
    if (shown === "") return;
    shownAny = true;
    onText?.(shown);
  }

  function meet(tag: string, closes: boolean): void {
    // In backticks it is being talked about.
    if (state === "answering" && previous === "`") return void pass(tag);
    beganInside ||= closes && !sawTag;
    sawTag = true;
    held = "";
    state = closes ? "answering" : "thinking";
  }

  return {
    push(delta) {
      let text = tail + delta;
      for (let match = TAG.exec(text); match; match = TAG.exec(text)) {
        pass(text.slice(0, match.index));
        meet(match[0], match[1] === "/");
        text = text.slice(match.index + match[0].length);
      }
      const last = text.slice(Math.max(0, text.lastIndexOf("<")));
      tail = TAGS.some((tag) => tag.startsWith(last)) ? last : "";
      pass(text.slice(0, text.length - tail.length));
    },
    end() {
      if (state === "unsure") state = "answering";
      pass(held + tail);
      return beganInside;
    },
  };
}
