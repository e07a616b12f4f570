import { defineConfig } from "vite";

// `npm run dev` uses the API of a running `errand up`.
const api = { target: process.env.ERRAND_URL ?? "http://127.0.0.1:7070", ws: true };

export default defineConfig({
  build: {
    outDir: "../../internal/server/api/webui/console/dist",
    emptyOutDir: true,
    assetsInlineLimit: 0, // The content security policy allows no data: URL.
    license: { fileName: "licenses.txt" },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false } }, // "use client" means nothing without a server renderer.
    cssTarget: ["chrome123", "firefox120", "safari17.5"], // These know light-dark().
  },
  server: { host: "127.0.0.1", proxy: { "/graphql": api, "/files": api, "/patches": api, "/playground": api } },
});
