import { Paperclip, X } from "lucide-react";
import { useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { StartRun } from "../api/types.js";
import type { Picked } from "../thread/draft.js";
import { Notice } from "../ui/states.js";

const ACCEPTED = ".txt,.md,.markdown,.json,.csv,.tsv,.xlsx,.docx,.pdf";
/** What Excel and Notepad save in the computer's own encoding. */
const ENCODED = /\.(csv|tsv|txt)$/i;
const ENCODINGS = ["GBK", "Big5", "Shift_JIS", "Windows-1252"];
/** The server's limit for one file. It is checked here too, since a file is read whole before it is sent. */
const MAX_BYTES = 50 * 1024 * 1024;

interface Props {
  readonly files: readonly Picked[];
  readonly onChange: (files: readonly Picked[]) => void;
}

export function Attach({ files, onChange }: Props) {
  const { t } = useTranslation();
  const picker = useRef<HTMLInputElement>(null);
  const [tooLarge, setTooLarge] = useState<string>();
  const add = (input: HTMLInputElement): void => {
    const chosen = [...(input.files ?? [])];
    const added = chosen.filter(({ size }) => size <= MAX_BYTES);
    const kept = files.filter(({ file }) => !added.some(({ name }) => name === file.name));
    setTooLarge(chosen.find(({ size }) => size > MAX_BYTES)?.name);
    onChange([...kept, ...added.map((file) => ({ file }))]);
    input.value = "";
  };
  const setEncoding = (file: File, encoding?: string): void =>
    onChange(files.map((one) => (one.file === file ? { file, encoding } : one)));
  return (
    <>
      {tooLarge && <Notice tone="bad">{t("common.fileTooLarge", { name: tooLarge })}</Notice>}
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
        {files.map(({ file, encoding = "" }) => (
          <span key={file.name} className="composer-file">
            <button
              type="button"
              className="button"
              title={file.name}
              aria-label={t("common.detach", { name: file.name })}
              onClick={() => onChange(files.filter((one) => one.file !== file))}
            >
              <span>{file.name}</span> <X />
            </button>
            {ENCODED.test(file.name) && (
              <select
                aria-label={t("common.encodingOf", { name: file.name })}
                value={encoding}
                onChange={({ target }) => setEncoding(file, target.value || undefined)}
              >
                <option value="">UTF-8</option>
                {ENCODINGS.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            )}
          </span>
        ))}
      </div>
    </>
  );
}

/** A file as the API takes it. */
export function encoded({ file, encoding }: Picked): Promise<NonNullable<StartRun["files"]>[number]> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, encoding, base64: String(reader.result).split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
