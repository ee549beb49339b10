import { render } from "preact";
import { App } from "./app.tsx";
import { savedWork } from "./saved.ts";

addEventListener("storage", () => savedWork.reload());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => savedWork.reload());
render(<App />, document.body.appendChild(document.createElement("div")));
