import { guardClicks } from "./ui/clickGuard";
import "./ui/theme.css";
import { ApolloProvider } from "@apollo/client/react";
import { CSPProvider } from "@base-ui/react/csp-provider";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { client } from "./api/client";
import { applyTheme } from "./shell/theme";
import { submitOnEnter } from "./ui/submit";
import { Toasts } from "./ui/Toasts";

applyTheme();
guardClicks();
addEventListener("keydown", submitOnEnter, { capture: true });
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <CSPProvider disableStyleElements>
      <ApolloProvider client={client}>
        <App />
        <Toasts />
      </ApolloProvider>
    </CSPProvider>
  </StrictMode>,
);
