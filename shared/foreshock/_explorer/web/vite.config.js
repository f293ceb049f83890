import { defineConfig } from "vite";

import { notices } from "./notices.js";

// One script and one stylesheet, so that the page can hold both inline.
export default defineConfig({
  define: { "process.env.NODE_ENV": '"production"' },
  plugins: [notices],
  build: {
    outDir: "../bundle",
    emptyOutDir: true,
    lib: { entry: "src/main.tsx", name: "foreshockExplorer", formats: ["iife"], fileName: () => "explorer.js", cssFileName: "explorer" },
  },
});
