import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Serves functions on a free loopback port. A call goes on even if its caller dies. */
export async function startService(handle: (name: string, ...args: never[]) => unknown) {
  const server = createServer(async (request, response) => {
    // A caller that is killed may leave half a request, which asks for nothing.
    const message = await json(request).catch(() => undefined);
    if (message) response.end(JSON.stringify({ result: await handle(...message) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export async function callService(url: string, name: string, ...args: unknown[]) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify([name, ...args]) });
  return (await response.json()).result;
}
