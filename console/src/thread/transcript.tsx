import type { ReactNode } from "react";
import type { ThreadMessage } from "../api/types.js";
import { Message } from "./message.js";

interface Props {
  readonly label: string;
  readonly messages: readonly ThreadMessage[];
  /** What stands above the first message. */
  readonly children?: ReactNode;
}

/** Messages alone, for staff and approvers, who may not be allowed to read the runs behind them. */
export function Transcript({ label, messages, children }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
    <div className="transcript" role="log" aria-label={label} tabIndex={0}>
      <div>
        {children}
        {messages.map((message) => (
          <Message key={message.seq} message={message} />
        ))}
      </div>
    </div>
  );
}
