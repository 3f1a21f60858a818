import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/queries";
import { App } from "./App";
import { Toasts } from "./parts/Toasts";
import { registerWorker } from "./settings/push";
import { applyTheme } from "./settings/theme";
import "./styles/index.css";

applyTheme();
registerWorker();
createRoot(document.body).render(
  <QueryClientProvider client={cache}>
    <App />
    <Toasts />
  </QueryClientProvider>,
);
