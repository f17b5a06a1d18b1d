import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { lab, runLab } from '../../scripts/lib/lab.js';

async function* paced(chunks, bytesPerSecond) {
  let due = performance.now();
  for await (const chunk of chunks) {
    due += (chunk.length / bytesPerSecond) * 1000;
    await sleep(Math.max(due - performance.now(), 0));
    yield chunk;
  }
}

/** The lab's registry under another `address`, where each connection gets this rate, however many there are. */
export async function slowRegistry(bytesPerSecond) {
  const server = createServer(({ method, url, headers }, response) => {
    const pass = (reply) => {
      response.writeHead(reply.statusCode, reply.headers);
      pipeline(paced(reply, bytesPerSecond), response).catch(() => reply.destroy());
    };
    request(`http://${lab.registry}${url}`, { method, headers, agent: false }, pass)
      .on('error', () => response.destroy())
      .end();
  });
  await once(server.listen(0, lab.host), 'listening');
  const address = `${lab.host}:${server.address().port}`;
  await runLab('direct', address);
  return { address, close: () => server.close().closeAllConnections() };
}
