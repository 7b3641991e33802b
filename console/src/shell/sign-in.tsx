import { useTranslation } from "react-i18next";
import { signIn } from "../api/session.js";
import { Notice } from "../ui/states.js";
import { LanguageChoice } from "./language-choice.js";

export function SignIn({ refused }: { refused?: boolean }) {
  const { t } = useTranslation();
  // People paste the whole sign-in link as often as the key in it.
  const submit = (form: FormData): void =>
    signIn(
      String(form.get("key"))
        .replace(/^.*#key=/, "")
        .trim(),
    );
  return (
    <main className="sign-in">
      <form className="card stack" action={submit}>
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>{t("signIn.title")}</h1>
        {refused && <Notice tone="bad">{t("signIn.refused")}</Notice>}
        <label className="field">
          {t("signIn.key")}
          <input name="key" type="password" autoComplete="current-password" required />
        </label>
        <button type="submit" className="button primary">
          {t("signIn.submit")}
        </button>
        <p className="muted">{t("signIn.hint")}</p>
        <pre className="code">convoke key create --user NAME --role admin</pre>
      </form>
      <LanguageChoice />
    </main>
  );
}
