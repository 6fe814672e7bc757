import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.WARCSMITH_SEED ?? 28500), numRuns: 100 });
