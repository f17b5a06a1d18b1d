import { count, size, time } from '../lib/table.js';

const MOST_MB = 300;
/** "Linear", with a tenth to spare. */
const CPU_SLACK = 1.1;
/** "Short." */
const MOST = { logLines: 100, summaryBytes: 20_000 };

const fixedRequests = ({ gets, lists, writes }) => gets + lists + writes;

/** Compares the figures of a larger cluster with those of a smaller one. */
export function scaleRows(source, small, large) {
  const row = (what, show, verdict) => ({
    title: `${count(large.nodes)} nodes, ${source}: ${what}`,
    ours: show(large),
    other: `${count(small.nodes)} nodes: ${show(small)}`,
    ...verdict,
  });
  const requests = (one) =>
    `${fixedRequests(one)} (${one.gets} get, ${one.lists} list, ${one.writes} write), ` +
    `plus ${one.pages} more list pages and ${one.watches} watches`;
  const [cpuRatio, mostCpuRatio] = [large.cpuSeconds / small.cpuSeconds, (large.nodes / small.nodes) * CPU_SLACK];
  return [
    row('requests', requests, {
      ratio: fixedRequests(large) / fixedRequests(small),
      target: 'at most 1',
      met: fixedRequests(large) <= fixedRequests(small),
    }),
    row('peak memory', ({ peakMb }) => size(peakMb), {
      target: `at most ${size(MOST_MB)}`,
      met: Math.max(small.peakMb, large.peakMb) <= MOST_MB,
    }),
    row('CPU', ({ cpuSeconds, seconds }) => `${time(cpuSeconds)} in a run of ${time(seconds)}`, {
      ratio: cpuRatio,
      target: `at most ${mostCpuRatio.toFixed(1)}`,
      met: cpuRatio <= mostCpuRatio,
    }),
    row('log and summary', ({ logLines, summaryBytes }) => `${logLines} lines, ${count(summaryBytes)} bytes`, {
      target: `at most ${MOST.logLines} lines, ${count(MOST.summaryBytes)} bytes`,
      met: large.logLines <= MOST.logLines && large.summaryBytes <= MOST.summaryBytes,
    }),
  ];
}
