// Counts the product's requests.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lab } from '../../scripts/lib/lab.js';

const AUDIT_LOG = join(lab.state, 'audit.log');

/** Sorts `{ verb, url }` by kind. A list's later pages grow with nodes, and watches with time, so they are apart. */
export function tally(requests) {
  const counts = { gets: 0, lists: 0, writes: 0, pages: 0, watches: 0 };
  for (const { verb, url } of requests) {
    const kind = { get: 'gets', list: 'lists', watch: 'watches' }[verb] ?? 'writes';
    counts[/[?&]continue=/.test(url) ? 'pages' : kind]++;
  }
  return counts;
}

/** Adds to the result of `act` the `requests` that the API server's audit log shows for it. */
export async function audited(act) {
  const from = statSync(AUDIT_LOG).size;
  const result = await act();
  // The server logs a request after it has answered.
  await sleep(200);
  const lines = readFileSync(AUDIT_LOG).subarray(from).toString().split('\n').slice(0, -1);
  const requests = lines
    .map((line) => JSON.parse(line))
    .filter(({ verb, stage }) => stage === (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete'))
    .map(({ verb, requestURI }) => ({ verb, url: requestURI }));
  return { ...result, requests: tally(requests) };
}
