// The entry point of the web UI. Archived text enters the page only as text nodes and attribute values, never as HTML.
import { render } from "preact";
import { App } from "./ui/app.js";

const container = document.createElement("div");
document.body.append(container);
render(<App />, container);
