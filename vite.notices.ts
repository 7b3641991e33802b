import { readFileSync } from "node:fs";
import type { Plugin } from "vite";

/**
 * Vite writes `licenses.md` from the licence file of each package that it builds in. It cannot see code that such a
 * package has copied into itself, nor a package with no such file. These are those, and where their notices are.
 */
const UNSEEN = {
  "@ai-sdk/provider-utils": "@ai-sdk/provider/LICENSE",
  "ajv, in the MCP libraries": "ajv/LICENSE",
  "ajv-formats, in the MCP libraries": "ajv-formats/LICENSE",
  "content-type, in the MCP libraries": "content-type/LICENSE",
  "fast-deep-equal, in the MCP libraries": "fast-deep-equal/LICENSE",
  "fast-uri, in the MCP libraries": "fast-uri/LICENSE",
  "json-schema-traverse, in the MCP libraries": "json-schema-traverse/LICENSE",
  isarray: "isarray/README.md",
  "PDF.js, copyright Mozilla Foundation, in unpdf": "pdfjs-dist/LICENSE",
};

export function moreNotices(): Plugin {
  return {
    name: "more-notices",
    generateBundle() {
      const sections = Object.entries(UNSEEN).map(
        ([name, file]) => `## ${name}\n\n${readFileSync(`node_modules/${file}`, "utf8")}`,
      );
      this.emitFile({ type: "asset", fileName: "licenses-more.md", source: sections.join("\n") });
    },
  };
}
