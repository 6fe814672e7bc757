// The server's work that may take long. It runs in other threads, so that replay does not wait for it.
import { assetsOf } from "../content/document.js";
import { defineTasks } from "../threads/task.js";
import { diffTexts } from "./api/diff.js";

export const serverTasks = defineTasks("server", { assets: assetsOf, diff: diffTexts });
