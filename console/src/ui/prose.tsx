import { lazy, Suspense, useDeferredValue } from "react";
import { Text } from "./value.js";

const Markdown = lazy(() => import("./markdown.js"));

/** Parsing more than this would stall the page. */
const MAX_MARKDOWN = 50_000;

/** Markdown, which reads as plain text until its parser has arrived. */
export function Prose({ text }: { text: string }) {
  const settled = useDeferredValue(text);
  const plain = <Text text={settled} />;
  if (settled.length > MAX_MARKDOWN) return plain;
  return (
    <Suspense fallback={plain}>
      <Markdown text={settled} />
    </Suspense>
  );
}
