import "graphiql/style.css";
import "./style.css";
import { createRoot } from "react-dom/client";
import { account, checkAccount, notice, signInWithLink } from "./account";
import { messageOf } from "./api";
import { Playground } from "./Playground";

const cameToSignIn = location.pathname === "/sign-in";
if (cameToSignIn) {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  // First, so that neither a reload nor the Back button can send the code again.
  history.replaceState(null, "", "/playground");
  if (code) await signInWithLink(code).catch((error) => notice.set(messageOf(error)));
}
void checkAccount();

const root = document.body.appendChild(document.createElement("div"));
root.className = "playground";
createRoot(root).render(<Playground askToSignIn={cameToSignIn && !account.get()} />);
