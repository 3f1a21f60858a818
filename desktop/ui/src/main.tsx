import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { cache } from "./api/queries";
import { App } from "./App";
import { handleGestures } from "./parts/gestures";
import { startKeeping } from "./parts/kept";
import { Toasts } from "./parts/Toasts";
import { registerWorker } from "./settings/push";
import { applyTheme } from "./settings/theme";
import "./styles/index.css";

applyTheme();
startKeeping();
handleGestures();
registerWorker();
createRoot(document.body).render(
  <QueryClientProvider client={cache}>
    <App />
    <Toasts />
  </QueryClientProvider>,
);
