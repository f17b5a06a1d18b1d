// Preloaded into a measured process. It is CommonJS because --require costs less than --import.
const { readFileSync, writeFileSync } = require('node:fs');

process.on('exit', () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  // On Linux maxRSS starts at what the parent held when it forked; VmHWM does not.
  const peakKib =
    process.platform === 'linux' ? /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1] : maxRSS;
  const usage = { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: (peakKib * 1024) / 1e6 };
  writeFileSync(process.env.BENCH_USAGE, JSON.stringify(usage));
});
