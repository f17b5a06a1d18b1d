export const range = (count) => Array.from({ length: count }, (_, index) => index + 1);

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Calls `once` for each run, and gives the median of each number in the objects that it returns. */
export async function medians(runs, once) {
  const samples = [];
  for (const run of range(runs)) {
    samples.push(await once(run));
    const figures = Object.entries(samples.at(-1)).map(([name, value]) => `${name} ${Number(value.toFixed(3))}`);
    console.error(`   run ${run}: ${figures.join(', ')}`);
  }
  return Object.fromEntries(Object.keys(samples[0]).map((name) => [name, median(samples.map((one) => one[name]))]));
}
