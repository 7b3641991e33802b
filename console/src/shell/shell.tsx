import { Compass } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";
import { useTranslation } from "react-i18next";
import { useMe } from "../api/queries.js";
import { Boundary } from "../ui/boundary.js";
import { Empty, Loading } from "../ui/states.js";
import { Nav } from "./nav.js";
import { useRoute } from "./route.js";
import { useShortcuts } from "./shortcuts.js";
import { viewsFor } from "./views.js";

export function Shell() {
  const { t } = useTranslation();
  const views = viewsFor(useMe());
  const route = useRoute();
  const view = route.view === "" ? views[0] : views.find(({ id }) => id === route.view);
  const Page = (route.id !== undefined && view?.detail) || view?.page;
  const main = useRef<HTMLElement>(null);
  useShortcuts(views);

  const title = view && t(`nav.${view.id}`);
  useEffect(() => {
    document.title = title ? `${title} · Convoke` : "Convoke";
  }, [title]);

  // As after loading a page: the keyboard and a screen reader go on from the top of what is new.
  useEffect(() => {
    if (!Page) return;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [Page]);

  return (
    <div className="shell">
      <button type="button" className="button skip" onClick={() => main.current?.focus()}>
        {t("shell.skip")}
      </button>
      <Nav views={views} current={view} />
      <main ref={main} tabIndex={-1}>
        <Boundary key={`${view?.id}${Page === view?.detail ? route.id : ""}`}>
          <Suspense fallback={<Loading />}>
            {Page ? (
              <Page {...route} />
            ) : (
              <Empty icon={Compass} title={t("shell.noPage")} hint={t("shell.noPageHint")} />
            )}
          </Suspense>
        </Boundary>
      </main>
    </div>
  );
}
