import react from "@vitejs/plugin-react";
import { defineConfig, loadEnv } from "vite";

const SERVER = loadEnv("development", ".", "FLINTBOOK_").FLINTBOOK_URL ?? "http://127.0.0.1:8000";
const SERVER_PATHS = "^/(api|ws|static|admin|git|sign-in|sign-out|password)([/?]|$)";

export default defineConfig(({ command }) => ({
  plugins: [react()],
  base: command === "build" ? "/static/dist/" : "/",
  build: {
    outDir: "../static/dist",
    emptyOutDir: true,
    reportCompressedSize: false,
    // Plotly is one large chunk, loaded only when a chart is shown.
    chunkSizeWarningLimit: 6000,
    // A dependency's "use no memo" is meant for a compiler that is not in use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: {
    // A browser shares one host's cookies among its ports, so a sign-in at the server counts here too.
    host: "127.0.0.1",
    // The Host header stays the browser's, since the CSRF check and the socket compare it with the Origin.
    proxy: { [SERVER_PATHS]: { target: SERVER, ws: true, changeOrigin: false } },
  },
  logLevel: command === "build" ? "warn" : "info",
}));
