import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback that keeps what it is sent, and answers with the status that `statusOf` gives. */
export async function startReceiver(statusOf = (_url: string) => 200, reply = "{}") {
  const received = [];
  const server = createServer(async (request, response) => {
    const { method, url = "", headers } = request;
    received.push({ method, url, headers, body: await text(request) });
    response
      .writeHead(statusOf(url), { "content-type": "application/json", location: "/elsewhere" })
      .end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { received, origin: `http://127.0.0.1:${server.address().port}` };
}
