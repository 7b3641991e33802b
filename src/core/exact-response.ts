import { quoteLongNumbers } from "./outside-json.js";

/**
 * For a client library that parses replies by itself: the same response, with its long numbers already in quotes.
 * It is rewritten as it arrives. Servers mislabel their replies, so the text says whether it is JSON or events.
 */
export function exactResponse(response: Response): Response {
  if (!response.body) return response;
  let isJson: boolean | undefined;
  const quote = (lines: string): string => {
    if (isJson === undefined && lines.trim() !== "") isJson = /^\s*[{[]/.test(lines);
    return isJson ? quoteLongNumbers(lines) : quoteInEvents(lines);
  };
  const body = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(byWholeLines(quote))
    .pipeThrough(new TextEncoderStream());
  const headers = new Headers(response.headers);
  headers.delete("content-length");
  return new Response(body, { status: response.status, statusText: response.statusText, headers });
}

function quoteInEvents(lines: string): string {
  return lines.replace(/(?<=^|[\r\n])data:[^\r\n]*/g, quoteLongNumbers);
}

/** Neither a JSON string nor a number holds a line break, so whole lines can be rewritten by themselves. */
function byWholeLines(rewrite: (lines: string) => string): TransformStream<string, string> {
  let held = "";
  return new TransformStream({
    transform(chunk, output) {
      const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1;
      if (end > 0) output.enqueue(rewrite(held + chunk.slice(0, end)));
      held = end > 0 ? chunk.slice(end) : held + chunk;
    },
    flush(output) {
      output.enqueue(rewrite(held));
    },
  });
}
