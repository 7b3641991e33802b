import type { ReactNode } from "react";

export function Facts({ children, inline }: { children: ReactNode; inline?: boolean }) {
  return <dl className={inline ? "facts-inline" : "facts"}>{children}</dl>;
}

/** Left out when it has nothing to say. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  if (children === undefined || children === null || children === false || children === "") return null;
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Chips({ items }: { items: readonly string[] }) {
  return (
    <span className="chips">
      {[...new Set(items)].map((item) => (
        <span key={item} className="chip">
          {item}
        </span>
      ))}
    </span>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="section">
      <div className="spread">
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function PageHead({ title, hint, children }: { title: string; hint?: string; children?: ReactNode }) {
  return (
    <div className="page-head">
      <div>
        <h1>{title}</h1>
        {hint && <p className="muted">{hint}</p>}
      </div>
      {children}
    </div>
  );
}

/** `share` is between 0 and 1. The figure itself always stands beside it. */
export function Bar({ share }: { share: number }) {
  return (
    <span className="bar">
      <i style={{ width: `${Math.max(0, Math.min(1, share)) * 100}%` }} />
    </span>
  );
}
