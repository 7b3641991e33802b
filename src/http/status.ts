/**
 * Whether a status shows that the server did not act on the request. A gateway sends a 5xx, 408 or 499 when it
 * gives up on a request that it has already passed on, and a redirect is also how a finished POST is answered.
 */
export function isRejection(status: number): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 499;
}
