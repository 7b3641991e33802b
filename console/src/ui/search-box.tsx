import { useEffect, useEffectEvent, useState } from "react";

interface Props {
  readonly label: string;
  readonly value?: string;
  /** Whether "/" goes to it. */
  readonly main?: boolean;
  onChange(value: string): void;
}

const PAUSE_MS = 250;

/** Reports what was typed once the typing pauses. */
export function SearchBox({ label, value = "", main, onChange }: Props) {
  const [typed, setTyped] = useState<string>();
  const report = useEffectEvent((text: string) => {
    onChange(text);
    setTyped(undefined);
  });
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => report(typed), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      data-shortcut={main ? "/" : undefined}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}
