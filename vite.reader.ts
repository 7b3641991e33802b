import { readdirSync, readFileSync } from "node:fs";
import { build, type Plugin, type Rolldown } from "vite";

const CMAPS = "node_modules/pdfjs-dist/cmaps";

/**
 * Writes the child process that reads attached files into `dist/files/reader.json`, as text with every library
 * inside it. It then needs no file of its own, so it also runs from an app that has been bundled.
 */
export function fileReader(): Plugin {
  return {
    name: "file-reader",
    async generateBundle() {
      const [watcher, thread] = await Promise.all([scriptOf("reader-process"), scriptOf("reader-thread")]);
      const files = {
        "reader.json": JSON.stringify({ watcher: watcher.code, thread: thread.code }),
        "licenses.md": `${thread.licenses}\n## The character maps of pdfjs-dist\n\n${readFileSync(`${CMAPS}/LICENSE`)}`,
      };
      for (const [name, source] of Object.entries(files))
        this.emitFile({ type: "asset", fileName: `files/${name}`, source });
    },
  };
}

async function scriptOf(entry: string): Promise<{ code: string; licenses: string }> {
  const names = readdirSync(CMAPS).filter((name) => name.endsWith(".bcmap"));
  const cmaps = Object.fromEntries(names.map((name) => [name, readFileSync(`${CMAPS}/${name}`, "base64")]));
  const { output } = (await build({
    configFile: false,
    logLevel: "error",
    ssr: { noExternal: true },
    define: { PDF_CMAPS: JSON.stringify(cmaps) },
    build: {
      ssr: `src/files/${entry}.ts`,
      target: "node20",
      write: false,
      minify: true,
      license: true,
      rolldownOptions: { output: { format: "cjs", codeSplitting: false } },
    },
  })) as Rolldown.RolldownOutput;
  const licenses = output.flatMap((file) => (file.type === "asset" ? file.source : []));
  return { code: output[0].code, licenses: licenses.join("\n") };
}
