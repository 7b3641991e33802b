import { useTranslation } from "react-i18next";
import { chooseLanguage, LANGUAGES } from "../i18n/language.js";
import { Choice } from "../ui/choice.js";

export function LanguageChoice() {
  const { t, i18n } = useTranslation();
  return (
    <Choice label={t("shell.language")} options={LANGUAGES} value={i18n.language} onChange={chooseLanguage} />
  );
}
