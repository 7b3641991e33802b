/** The SDK's client for one A2A agent, held to the rules of every other remote call. */
import { AGENT_CARD_PATH } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { messageOf } from "../core/errors.js";
import { exactResponse } from "../core/exact-response.js";
import type { A2aEndpoint } from "../define/endpoint.js";
import { type Fetch, outboundFetch } from "../http/outbound.js";
import { networkError, statusError } from "./http.js";
import { Undelivered, waitAskedBy } from "./transport.js";

/** Reads the agent's card. It asks for no work, so whatever goes wrong, nothing was done. */
export async function connect(endpoint: A2aEndpoint, signal: AbortSignal): Promise<Client> {
  const fetchImpl = fetcherFor(endpoint, signal);
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
  const card = new URL(endpoint.a2a);
  if (!card.pathname.endsWith(".json")) card.pathname = card.pathname.replace(/\/?$/, `/${AGENT_CARD_PATH}`);
  try {
    return await factory.createFromUrl(card.href, "");
  } catch (error) {
    throw new Undelivered(`its agent card cannot be used: ${messageOf(error)}`, waitAskedBy(error));
  }
}

/** The agent writes its own card, so the card may not direct the task or the token to another origin. */
function fetcherFor({ a2a, token }: A2aEndpoint, attempt: AbortSignal): Fetch {
  return async (url, init) => {
    const request = new Request(url, { ...init, redirect: "manual", signal: null });
    if (new URL(request.url).origin !== new URL(a2a).origin) {
      throw new Undelivered('its card gives an address on another origin than that of "a2a"');
    }
    if (token) request.headers.set("authorization", `Bearer ${token}`);
    const signal = init?.signal ?? attempt;
    const response = await outboundFetch(request, { signal }).catch((error: unknown) => {
      throw signal.aborted ? error : networkError(error);
    });
    if (response.ok) return exactResponse(response);
    await response.body?.cancel().catch(() => {});
    if (response.status !== 401) throw statusError(response);
    throw new Undelivered('it refused the request (HTTP 401). Check the "token"');
  };
}
