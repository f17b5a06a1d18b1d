import { once } from 'node:events';
import { lab } from '../../../scripts/lib/lab.js';

/** Serves on this machine's address in the lab. After `stop`, connections are refused until `start`. */
export async function listen(scene, server) {
  const sockets = new Set();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
  });
  let port = 0;
  const start = () => once(server.listen(port, lab.host), 'listening');
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  await start();
  port = server.address().port;
  scene.defer(stop);
  return { address: `${lab.host}:${port}`, start, stop };
}

/** Passes an upstream reply on as it comes, and breaks off either side when the other does. */
export function relay(upstream, response) {
  upstream.on('error', () => response.destroy());
  response.on('close', () => upstream.destroy());
  upstream.on('response', (reply) => {
    response.writeHead(reply.statusCode, reply.headers).flushHeaders();
    reply.on('error', () => response.destroy()).pipe(response);
  });
  return upstream;
}
