import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import { Refusal } from "./http/errors.js";

/** The same folder from src/server and from dist/server. An app that is bundled as CommonJS has no `import.meta`. */
export const BUILT_CONSOLE = join(import.meta.dirname ?? "", "../../dist/console");

/** No part begins with a dot, so a path cannot leave the folder. */
const FILE = /^(\/[\w-][\w.-]*)+$/;

/** One of the console's files, its page for a browser that asks for any other path, or nothing. */
export async function consoleFile(
  http: Context,
  folder: string,
  basePath: string,
): Promise<Response | undefined> {
  const { path, method } = http.req;
  if ((method !== "GET" && method !== "HEAD") || path.startsWith("/v1/")) return undefined;
  const isPage = path === "/" || path === "/index.html";
  const file = !isPage && FILE.test(path) && extname(path) ? await read(join(folder, path)) : undefined;
  // The bundler names each asset by its content, so a name never comes to mean anything else.
  const isAsset = path.startsWith("/assets/");
  if (file) {
    return http.body(new Uint8Array(file), 200, {
      "content-type": getMimeType(path) ?? "application/octet-stream",
      "cache-control": isAsset ? "public, max-age=31536000, immutable" : "no-cache",
    });
  }
  if (isAsset) throw new Refusal("not-found", "The console has no such file. Reload the page.");
  if (!isPage && !http.req.header("accept")?.includes("text/html")) return undefined;
  const page = await read(join(folder, "index.html"));
  if (!page) {
    const fix = `Run "npm run build". In a bundled app, copy convoke/dist/console and name it as the server's "console".`;
    throw new Refusal("not-found", `The console has not been built. ${fix}`);
  }
  // The page's addresses are relative. This makes them right at any depth, and under any prefix.
  const based = page.toString().replace("<head>", `<head><base href="${basePath}/">`);
  return http.html(based, 200, { "cache-control": "no-cache" });
}

function read(file: string): Promise<Buffer | undefined> {
  return readFile(file).catch(() => undefined);
}
