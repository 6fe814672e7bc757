import { findReferencesInDocument } from "../content/document.js";
import { defineTasks } from "../threads/task.js";

/** The crawler's work that can be done in another thread. */
export const crawlTasks = defineTasks("crawl", { findReferences: findReferencesInDocument });
