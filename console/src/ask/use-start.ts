import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef } from "react";
import { send } from "../api/client.js";
import type { RunView, StartRun, Thread } from "../api/types.js";
import { href, navigate } from "../shell/route.js";
import { encoded, type Picked } from "./attach.js";

/** Starts a run in this thread, or in a new one. */
export function useStart(thread: string | undefined, onStarted: () => void) {
  const client = useQueryClient();
  const created = useRef<string>(undefined);
  const last = useRef<{ request: string; id: string }>(undefined);
  return useMutation({
    async mutationFn({
      name,
      input,
      files: picked,
    }: Omit<StartRun, "files"> & { files: readonly Picked[] }): Promise<string> {
      const files = await Promise.all(picked.map(encoded));
      created.current ??= thread ?? (await send<Thread>("POST", "threads")).id;
      // Sending the same request again after a lost reply finds the first run, and starts no second.
      const request = JSON.stringify([name, input, files]);
      if (last.current?.request !== request) last.current = { request, id: newId() };
      await send<RunView>("POST", "runs", {
        name,
        input,
        files,
        id: last.current.id,
        thread: created.current,
        timeZone: browserZone(),
      });
      last.current = undefined;
      return created.current;
    },
    async onSuccess(id) {
      onStarted();
      navigate(href("ask", id));
      await Promise.all(["runs", "threads"].map((route) => client.invalidateQueries({ queryKey: [route] })));
    },
  });
}

/** Nothing where the browser cannot tell. */
function browserZone(): string | undefined {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone === "Etc/Unknown" ? undefined : timeZone;
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}
