// The script of the stand-alone page that `graph --format html` writes. The page holds its graph as JSON.
import type { Drawing } from "../analysis/graph/drawing.js";
import { showGraph } from "./graph/view.js";

const drawing = JSON.parse(document.getElementById("data")!.textContent) as Drawing;
showGraph(document.getElementById("graph")!, drawing);
