// The web UI. Archived text reaches the page only as text nodes and attribute values.
import { render } from "preact";
import { App } from "./ui/app.js";

render(<App />, document.body.appendChild(document.createElement("div")));
