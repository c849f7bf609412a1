// As busy.c, for Node: a worker reads the clock in a loop, 30 calls deep, and adds up the gaps.
const { writeSync } = require("fs");
const { Worker, isMainThread, workerData } = require("worker_threads");

const DEPTH = 30;
const GAP_MILLIS = 0.002;

/** @param {Int32Array} isAsked */
function reportGaps(isAsked) {
  const start = performance.now();
  let previous = start;
  let lost = 0;
  while (!Atomics.exchange(isAsked, 0, 0)) {
    const gap = performance.now() - previous;
    lost += gap > GAP_MILLIS ? gap : 0;
    previous += gap;
  }
  writeSync(1, `${(100 * lost) / (performance.now() - start)}\n`);
}

/** @param {number} depth */
function spin(depth) {
  if (depth) spin(depth - 1);
  for (;;) reportGaps(workerData);
}

if (isMainThread) {
  const isAsked = new Int32Array(new SharedArrayBuffer(4));
  new Worker(__filename, { workerData: isAsked });
  process.stdin.on("data", () => Atomics.store(isAsked, 0, 1)).on("end", () => process.exit());
} else {
  spin(DEPTH);
}
