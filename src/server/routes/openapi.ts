import { OpenAPIHono, z } from "@hono/zod-openapi";
import { type Route, route } from "../http/route.js";
import { version } from "../version.js";

/** The route that describes these routes, and itself. */
export function openApiRoute(routes: readonly Route[], basePath: string): Route {
  let document: object | undefined;
  const self: Route = route.get("/openapi.json", {
    name: "getOpenApi",
    summary: "Give this document.",
    roles: "any",
    reply: z.unknown(),
    async handle() {
      document ??= describe([...routes, self], basePath);
      return document;
    },
  });
  return self;
}

function describe(routes: readonly Route[], basePath: string): object {
  const api = new OpenAPIHono();
  api.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  for (const { doc } of routes) api.openAPIRegistry.registerPath(doc);
  return api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Convoke", version },
    servers: [{ url: basePath || "/" }],
  });
}
