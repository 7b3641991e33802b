import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/parts.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { watchForSignInLinks } from "./api/session.js";
import { startI18n } from "./i18n/language.js";
import { App } from "./shell/app.js";
import { applyTheme, savedTheme } from "./shell/theme.js";

watchForSignInLinks();
applyTheme(savedTheme());
startI18n();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
}
