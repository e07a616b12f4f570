import "graphiql/style.css";
import "./style.css";
import { createRoot } from "react-dom/client";
import { checkAccount } from "./account";
import { Playground } from "./Playground";

void checkAccount();

const root = document.body.appendChild(document.createElement("div"));
root.className = "playground";
createRoot(root).render(<Playground />);
