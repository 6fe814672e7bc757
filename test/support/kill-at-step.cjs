// Preload this to kill a process just before its Nth change to the disk. KILL_AT_STEP is N.
const fs = require("node:fs");
const sqlite = require("@photostructure/sqlite");

let stepsLeft = Number(process.env.KILL_AT_STEP);

function countCalls(owner, name, isStep = () => true) {
  const original = owner[name];
  owner[name] = function (...args) {
    if (isStep(...args)) stepsLeft--;
    if (stepsLeft === 0) process.kill(process.pid, "SIGKILL");
    return original.apply(this, args);
  };
}

countCalls(fs, "renameSync");
countCalls(fs, "rmSync", (path) => fs.existsSync(path));
countCalls(fs.promises, "rename");

// The driver's methods are read-only, so each connection gets an `exec` of its own.
function DatabaseSync(...args) {
  const database = new sqlite.DatabaseSync(...args);
  Object.defineProperty(database, "exec", { value: database.exec, writable: true });
  countCalls(database, "exec", (sql) => /COMMIT|wal_checkpoint/.test(sql));
  return database;
}
require.cache[require.resolve("@photostructure/sqlite")].exports = { ...sqlite, DatabaseSync };
