import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  base: "/static/dist/",
  build: {
    outDir: "../static/dist",
    emptyOutDir: true,
    reportCompressedSize: false,
    // Plotly is one large chunk, loaded only when a chart is shown.
    chunkSizeWarningLimit: 6000,
    // A dependency's "use no memo" is meant for a compiler that is not in use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  logLevel: "warn",
});
