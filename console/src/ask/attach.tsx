import { Paperclip, X } from "lucide-react";
import { useRef } from "react";
import { useTranslation } from "react-i18next";

const ACCEPTED = ".txt,.md,.markdown,.json,.csv,.tsv,.xlsx,.docx,.pdf";

interface Props {
  readonly files: readonly File[];
  readonly onChange: (files: readonly File[]) => void;
}

export function Attach({ files, onChange }: Props) {
  const { t } = useTranslation();
  const picker = useRef<HTMLInputElement>(null);
  const add = (input: HTMLInputElement): void => {
    const added = [...(input.files ?? [])];
    onChange([...files.filter(({ name }) => !added.some((one) => one.name === name)), ...added]);
    input.value = "";
  };
  return (
    <div className="composer-files">
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        accept={ACCEPTED}
        onChange={({ target }) => add(target)}
      />
      <button type="button" className="button quiet" onClick={() => picker.current?.click()}>
        <Paperclip /> {t("common.attach")}
      </button>
      {files.map((file) => (
        <button
          key={file.name}
          type="button"
          className="button"
          aria-label={t("common.detach", { name: file.name })}
          onClick={() => onChange(files.filter((one) => one !== file))}
        >
          {file.name} <X />
        </button>
      ))}
    </div>
  );
}

/** A file as the API takes it. */
export function encoded(file: File): Promise<{ name: string; base64: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: String(reader.result).split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
