// As timed.py.
const { createInterface } = require("readline");

const now = () => Math.round(performance.now() * 1e6);

/**
 * @param {number} depth
 * @returns {number}
 */
function phaseSpin(depth) {
  if (depth) return phaseSpin(depth - 1);
  const start = now();
  let lost = 0;
  for (let previous = start; previous - start < 100e6; ) {
    const gap = now() - previous;
    lost += gap > 2000 ? gap : 0;
    previous += gap;
  }
  return lost;
}

function phaseSleep() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
}

createInterface(process.stdin).on("line", () => {
  const start = now();
  const lost = phaseSpin(30);
  const spun = now() - start;
  phaseSleep();
  console.log(`${lost} ${spun} ${now() - start - spun}`);
});
