// The script of the page that `graph --format html` writes.
import type { Drawing } from "../analysis/graph/drawing.js";
import { showGraph } from "./graph/view.js";

showGraph(
  document.getElementById("graph")!,
  JSON.parse(document.getElementById("data")!.textContent) as Drawing,
);
