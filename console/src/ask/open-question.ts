import { useMe } from "../api/queries.js";
import type { ThreadMessage } from "../api/types.js";
import { useRunAsks } from "../inbox/run-asks.js";

/** The lead whose open question the person's next message would answer. After staff have written, it answers them. */
export function useOpenQuestion(messages: readonly ThreadMessage[]): string | undefined {
  const { user } = useMe();
  const last = messages.findLast(({ from, ask }) => from === "staff" || (from === "system" && ask));
  const { asks } = useRunAsks(last?.run ?? "", last?.run !== undefined && !isAnswered(messages, last));
  const isOpen = asks.some(({ id, kind, to }) => id === last?.ask && kind === "question" && to === user);
  return isOpen ? last?.by : undefined;
}

export function isAnswered(messages: readonly ThreadMessage[], { ask }: ThreadMessage): boolean {
  return messages.some((one) => one.from === "requester" && one.ask === ask);
}
