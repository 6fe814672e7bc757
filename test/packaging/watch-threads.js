// Observes the worker threads of this process. It imports nothing, so it also runs in an installed project and on Bun and Deno.

/**
 * Counts the threads that start from now on, and the requests that they answer. If `killAtRequest` is given, each thread is
 * terminated when it is sent that request, which it therefore never answers.
 */
export function watchThreads({ killAtRequest } = {}) {
  const starting = new Map();
  const watch = {
    started: 0,
    running: 0,
    answers: 0,
    warningCodes: [],

    /** Waits for the threads that are still loading. Without this, a busy machine could finish the work before they help. */
    async untilReady() {
      for (const [worker, loaded] of starting) {
        worker.ref();
        await loaded;
        worker.unref();
        starting.delete(worker);
      }
    },

    stop() {
      process.off("worker", onWorker);
      process.off("warning", onWarning);
    },
  };

  function onWorker(worker) {
    watch.started++;
    watch.running++;
    worker.once("exit", () => watch.running--);
    const loaded = new Promise((resolve) => {
      worker.once("exit", resolve);
      // A thread's first message only says that it has loaded. Each later one answers a request.
      worker.once("message", () => {
        worker.on("message", () => watch.answers++);
        resolve();
      });
    });
    starting.set(worker, loaded);
    if (killAtRequest) terminateAtRequest(worker, killAtRequest);
  }

  function onWarning(warning) {
    watch.warningCodes.push(warning.code);
  }

  process.on("worker", onWorker);
  process.on("warning", onWarning);
  return watch;
}

function terminateAtRequest(worker, fatalRequest) {
  const postMessage = worker.postMessage.bind(worker);
  let requests = 0;
  worker.postMessage = (...args) => {
    requests++;
    if (requests < fatalRequest) postMessage(...args);
    else worker.terminate();
  };
}
