/** Where a worker is, and what requests to it are signed with. It is never stored with a run. */
export interface Endpoint {
  readonly url: string;
  /** `whsec_` and then 24 to 64 random bytes in base64. The worker holds the same. */
  readonly secret: string;
}

/** An agent that speaks A2A. Like an `Endpoint`, it is never stored with a run. */
export interface A2aEndpoint {
  /** In place of `url` and `secret`: an A2A agent's base address, or that of its card. */
  readonly a2a: string;
  /** Sent to an A2A agent as a bearer token. */
  readonly token?: string;
}

export type Destination = Endpoint | A2aEndpoint | { readonly queue: string };
