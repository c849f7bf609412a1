// Works and allocates until it is killed. Its arguments are the server's address and push token.
const Pyroscope = require('@pyroscope/nodejs');

Pyroscope.init({
  serverAddress: process.argv[2],
  authToken: process.argv[3],
  appName: 'node.shop',
  tags: { region: 'eu' },
  flushIntervalMs: 500,
  heap: { samplingIntervalBytes: 4096 },
});
Pyroscope.start();

const cache = [];

function fillCache() {
  if (cache.length < 500) cache.push(new Array(5000).fill(cache.length));
}

function priceBasket() {
  let sum = 0;
  for (let i = 0; i < 1e6; i++) sum += Math.sqrt(i);
  return sum;
}

setInterval(() => {
  fillCache();
  globalThis.price = priceBasket();
}, 10);
