import { useInfiniteQuery } from "@tanstack/react-query";
import { Settings2 } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { queries, useMe } from "../api/queries.js";
import { Account } from "./account.js";
import { href } from "./route.js";
import type { View } from "./views.js";

export function Nav({ views, current }: { views: readonly View[]; current?: View }) {
  const { t } = useTranslation();
  const { user, tenant } = useMe();
  const [open, setOpen] = useState(false);
  return (
    <header className="sidebar">
      <a className="brand" href="#/">
        <img src="icon.svg" alt="" width="26" height="26" />
        Convoke
      </a>
      <nav>
        {views.map(({ id, icon: Icon }) => (
          <a key={id} href={href(id)} aria-current={id === current?.id ? "page" : undefined}>
            <Icon />
            {t(`nav.${id}`)}
            {id === "inbox" && <WaitingCount />}
          </a>
        ))}
      </nav>
      <button type="button" className="who" data-shortcut="?" onClick={() => setOpen(true)}>
        <span className="visually-hidden">{t("shell.settings")}</span>
        <span className="who-names">
          <strong className="clip">{user}</strong>
          <small className="clip">{tenant}</small>
        </span>
        <Settings2 />
      </button>
      {open && <Account views={views} onClose={() => setOpen(false)} />}
    </header>
  );
}

function WaitingCount() {
  const page = useInfiniteQuery(queries.asks({ mine: "true" })).data?.pages[0];
  if (!page?.asks.length) return null;
  return <span className="count">{`${page.asks.length}${page.next ? "+" : ""}`}</span>;
}
