// Words what admission changes in the workloads' pods.
import type { AdmissionReport } from '../admission/admit.ts';
import { groupBy } from '../collections.ts';
import { formatList } from '../format.ts';
import { describePlacement } from '../plan/placement.ts';

const MAX_LINES = 20;

/** One line for each change, with the workloads that it is made to. */
export function admissionLines(admission: AdmissionReport | null): string[] {
  const changes = (admission?.changes ?? []).flatMap(
    ({ from, added, rewritten, placement, pullSecrets, runtimeClass }) =>
      [
        ...added.map((image) => `adds ${image}`),
        ...rewritten.map(({ image, to }) => `rewrites ${image} to ${to}`),
        ...(placement ? [`puts pods on ${describePlacement(placement)}`] : []),
        ...pullSecrets.map((name) => `adds the pull secret ${name}`),
        ...(runtimeClass ? [`sets the runtime class ${runtimeClass}`] : []),
      ].map((what) => ({ what, from })),
  );
  const lines = [...groupBy(changes, ({ what }) => what)].map(
    ([what, same]) => `Admission ${what}, for ${formatList(same.map(({ from }) => from))}`,
  );
  const more = lines.length - MAX_LINES;
  return more > 1
    ? [...lines.slice(0, MAX_LINES), `Admission makes ${more} more changes, which the report lists`]
    : lines;
}
