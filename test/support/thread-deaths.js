const deaths = [];

process.on("warning", (warning) => {
  if (warning.code === "thread-died") deaths.push(warning.message);
});

/** The messages of the threads that were reported dead since the last call. A test that kills a thread calls it. */
export const takeThreadDeaths = () => deaths.splice(0);
