import { quoteLongNumbers } from "./outside-json.js";

/**
 * For a client library that parses replies by itself: the same response, with its long numbers already in
 * quotes. JSON and event streams are rewritten as they arrive, and any other response is left alone.
 */
export function exactResponse(response: Response): Response {
  const type = response.headers.get("content-type") ?? "";
  const isEvents = /event-stream/i.test(type);
  if (!response.body || !(isEvents || /json/i.test(type))) return response;
  const body = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(byWholeLines(isEvents ? quoteInEvents : quoteLongNumbers))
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
