import { t } from "i18next";
import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Empty } from "./states.js";

/** The usual cause is a part of the console that could not be fetched, as after an upgrade. */
export class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    if (!this.state.failed) return this.props.children;
    return (
      <Empty icon={CircleAlert} title={t("error.crashed")} hint={t("error.crashedHint")}>
        <button type="button" className="button" onClick={() => location.reload()}>
          {t("error.reload")}
        </button>
      </Empty>
    );
  }
}
