// `npm start` serves the sample sites, and `npm start -- ARGS` runs any command.
import { join } from "node:path";
import "./set-up.js";

if (process.argv.length === 2)
  process.argv.push("serve", join(import.meta.dirname, "../samples/harbour.warc.gz"));
// npm runs scripts in the package's folder, but the user's paths start from where they typed.
process.chdir(process.env.INIT_CWD ?? ".");
await import("../dist/warcsmith.cjs");
