import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  // The server may be mounted under any path.
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The first browsers with light-dark().
    target: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    // Libraries say "use client" to frameworks that render on a server.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/v1": process.env.CONVOKE_URL ?? "http://127.0.0.1:4400" } },
});
