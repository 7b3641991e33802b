import "./shell.css";
import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { isRefusal } from "../api/client.js";
import { newQueryClient, queries } from "../api/queries.js";
import { useKey } from "../api/session.js";
import { Loaded } from "../ui/states.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

export function App() {
  const key = useKey();
  // Each key gets a cache of its own, so nothing that one person fetched is shown to the next.
  return key ? <Session key={key} /> : <SignIn />;
}

function Session() {
  const [client] = useState(newQueryClient);
  const { i18n } = useTranslation();
  // The server words the engine's messages, so what was fetched in another language is fetched again.
  useEffect(() => {
    const refetch = (): void => void client.invalidateQueries();
    i18n.on("languageChanged", refetch);
    return () => i18n.off("languageChanged", refetch);
  }, [client, i18n]);
  return (
    <QueryClientProvider client={client}>
      <Gate />
    </QueryClientProvider>
  );
}

function Gate() {
  const me = useQuery(queries.me());
  if (isRefusal(me.error, 401)) return <SignIn refused />;
  return <Loaded query={me}>{() => <Shell />}</Loaded>;
}
