/** How `convoke serve` behaves. The server checks it when it starts. */
export type ServerConfig = { readonly webhooks?: readonly unknown[] };
