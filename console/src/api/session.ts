import { useSyncExternalStore } from "react";

// One origin may serve several consoles, each under its own path.
const SLOT = `convoke.key:${new URL(".", document.baseURI).pathname}`;
const listeners = new Set<() => void>();

/** A tab keeps its own key, so two tabs can be two people. A new tab starts with the latest. */
let key = sessionStorage.getItem(SLOT) ?? localStorage.getItem(SLOT);

/** On a shared computer, a forgotten tab must not stay signed in as someone who has signed out. */
const signOuts = new BroadcastChannel(SLOT);
signOuts.onmessage = ({ data }) => data === key && use(null);

export function currentKey(): string | null {
  return key;
}

export function signIn(next: string): void {
  localStorage.setItem(SLOT, next);
  use(next);
}

export function signOut(): void {
  signOuts.postMessage(key);
  if (localStorage.getItem(SLOT) === key) localStorage.removeItem(SLOT);
  use(null);
}

function use(next: string | null): void {
  key = next;
  if (next === null) sessionStorage.removeItem(SLOT);
  else sessionStorage.setItem(SLOT, next);
  for (const listener of listeners) listener();
}

/** Takes the key out of a `#key=` link, so that it stays in neither the address bar nor the back button. */
export function watchForSignInLinks(): void {
  const take = (): void => {
    const given = location.hash.startsWith("#key=") && new URLSearchParams(location.hash.slice(1)).get("key");
    if (!given) return;
    history.replaceState(null, "", "#/");
    signIn(given);
  };
  use(key);
  take();
  addEventListener("hashchange", take);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useKey(): string | null {
  return useSyncExternalStore(subscribe, currentKey);
}
