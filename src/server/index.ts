export type { OidcConfig, ServerConfig, WebhookConfig } from "../define/server-config.js";
export type * from "./api.js";
export { createKey, type KeyOptions, listKeys, revokeKey } from "./auth/keys.js";
export { type Listening, listen } from "./http/listen.js";
export { createServer, type Server, type ServerOptions } from "./server.js";
