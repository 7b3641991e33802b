import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { useTranslation } from "react-i18next";

/** Open for as long as it is mounted. The browser traps the focus in it, and closes it on Escape. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  const { t } = useTranslation();
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="card" aria-labelledby={id} onClose={onClose}>
      <div className="stack">
        <div className="spread">
          <h2 id={id}>{title}</h2>
          <button
            type="button"
            className="button quiet icon"
            aria-label={t("common.close")}
            onClick={() => dialog.current?.close()}
          >
            <X />
          </button>
        </div>
        {children}
      </div>
    </dialog>
  );
}
