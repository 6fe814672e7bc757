// The thread that finds the references in a crawl's documents.
import { serve } from "./io/node/threads.js";
import { findInDocument } from "./markup/document.js";

void serve(() => Promise.resolve(findInDocument));
