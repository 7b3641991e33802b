import i18next from "i18next";
import { initReactI18next } from "react-i18next";
import { en } from "./en.js";
import { zh } from "./zh.js";

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof en };
  }
}

export const LANGUAGES = [
  { value: "en", label: "English" },
  { value: "zh-CN", label: "中文" },
];

const SLOT = "convoke.language";

export function startI18n(): void {
  const preferred = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag));
  i18next.on("languageChanged", (language) => {
    document.documentElement.lang = language;
  });
  i18next.use(initReactI18next).init({
    lng: localStorage.getItem(SLOT) ?? (preferred?.startsWith("zh") ? "zh-CN" : "en"),
    fallbackLng: "en",
    resources: { en: { translation: en }, "zh-CN": { translation: zh } },
    // React escapes.
    interpolation: { escapeValue: false },
  });
}

export function chooseLanguage(language: string): void {
  localStorage.setItem(SLOT, language);
  i18next.changeLanguage(language);
}
