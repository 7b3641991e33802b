import { LogOut } from "lucide-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useMe } from "../api/queries.js";
import { signOut } from "../api/session.js";
import { Choice } from "../ui/choice.js";
import { Dialog } from "../ui/dialog.js";
import { Chips, Fact, Facts } from "../ui/facts.js";
import { LanguageChoice } from "./language-choice.js";
import { applyTheme, savedTheme, THEMES } from "./theme.js";
import type { View } from "./views.js";

export function Account({ views, onClose }: { views: readonly View[]; onClose: () => void }) {
  const { t } = useTranslation();
  const { user, tenant, roles, groups, scopes } = useMe();
  const [theme, setTheme] = useState(savedTheme);
  const shortcuts = [
    ...views.map(({ id, shortcut }) => ({ keys: `g ${shortcut}`, does: t(`nav.${id}`) })),
    { keys: "j k", does: t("shell.keys.move") },
    { keys: "/", does: t("shell.keys.search") },
    { keys: "?", does: t("shell.settings") },
  ];
  return (
    <Dialog title={t("shell.settings")} onClose={onClose}>
      <Facts>
        <Fact name={t("shell.language")}>
          <LanguageChoice />
        </Fact>
        <Fact name={t("shell.theme")}>
          <Choice
            label={t("shell.theme")}
            options={THEMES.map((value) => ({ value, label: t(`shell.themes.${value}`) }))}
            value={theme}
            onChange={(next) => {
              applyTheme(next);
              setTheme(next);
            }}
          />
        </Fact>
        <Fact name={t("shell.user")}>{user}</Fact>
        <Fact name={t("shell.tenant")}>{tenant}</Fact>
        <Fact name={t("shell.roles")}>
          <Chips items={roles.map((role) => t(`role.${role}`))} />
        </Fact>
        <Fact name={t("shell.groups")}>{groups.length > 0 && <Chips items={groups} />}</Fact>
        <Fact name={t("common.scopes")}>{scopes.length > 0 && <Chips items={scopes} />}</Fact>
      </Facts>
      <section className="shortcuts">
        <h3>{t("shell.keys.title")}</h3>
        <ul>
          {shortcuts.map(({ keys, does }) => (
            <li key={keys}>
              {does} <kbd>{keys}</kbd>
            </li>
          ))}
        </ul>
      </section>
      <div className="actions">
        <button type="button" className="button" onClick={signOut}>
          <LogOut /> {t("shell.signOut")}
        </button>
      </div>
    </Dialog>
  );
}
