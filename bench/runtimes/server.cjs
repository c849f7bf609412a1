// An HTTP server that renders and compresses a catalog for each request. It prints its port, and
// ends with its input.
const { createServer } = require("http");
const { inspect } = require("util");
const { gzipSync } = require("zlib");

/** @param {number} number */
async function fetchItem(number) {
  return { name: `item ${number}`, price: number / 7 };
}

const server = createServer(async (request, response) => {
  const items = await Promise.all([...Array(50).keys()].map(fetchItem));
  response.setHeader("Content-Encoding", "gzip");
  response.end(gzipSync(inspect(items)));
});
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port}`));
process.stdin.resume().on("end", () => process.exit());
