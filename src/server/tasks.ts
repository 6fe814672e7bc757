import { assetsOf } from "../content/document.js";
import { defineTasks } from "../threads/task.js";
import { diffCaptures } from "./api/diff.js";

/** The work that may take long. It is done in other threads, so that replay continues meanwhile. */
export const serverTasks = defineTasks("server", { assets: assetsOf, diff: diffCaptures });
