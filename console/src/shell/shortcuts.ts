import { useEffect, useEffectEvent, useRef } from "react";
import { href, navigate } from "./route.js";
import type { View } from "./views.js";

/** A page takes part by marking elements: `data-item` for j and k, `data-shortcut="/"` for one key. */
export function useShortcuts(views: readonly View[]): void {
  const afterG = useRef(false);

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof Element && target.closest("input:not([type=radio]), textarea, select, dialog"))
      return;
    const view = afterG.current && views.find(({ shortcut }) => shortcut === key);
    afterG.current = !afterG.current && key === "g";
    if (view) return navigate(href(view.id));
    if (key === "j" || key === "k") return step(key === "j" ? 1 : -1);
    const marked = document.querySelector<HTMLElement>(`[data-shortcut="${CSS.escape(key)}"]`);
    if (!marked) return;
    event.preventDefault();
    marked.focus();
    marked.click();
  });

  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

function step(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>("[data-item]")];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  items[at === -1 ? 0 : at + by]?.focus();
}
