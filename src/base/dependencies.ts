// Gives the base's copy of a chart the dependencies that Git does not keep.
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runHelm } from '../helm/run.ts';
import { decode } from '../io/files.ts';
import { parseYaml } from '../yaml/documents.ts';
import { asList, getPath } from '../yaml/fields.ts';

function dependenciesOf(chart: string): unknown[] {
  return ['Chart.yaml', 'Chart.lock', 'requirements.yaml', 'requirements.lock']
    .map((name) => join(chart, name))
    .filter((path) => existsSync(path))
    .flatMap((path) => asList(getPath(parseYaml(decode(readFileSync(path)), path), 'dependencies')));
}

/** An earlier step built them for the working tree. Those serve the base too, unless they may differ there. */
export async function addDependencies(chart: string, copy: string, helm: string, signal: AbortSignal): Promise<void> {
  const wanted = dependenciesOf(copy);
  if (
    wanted.length === 0 ||
    (await runHelm(helm, ['dependency', 'list', '--', copy], signal)).stdout.search(/\smissing\s*$/m) < 0
  )
    return;
  const written = JSON.stringify(wanted);
  const isSame = written === JSON.stringify(dependenciesOf(chart)) && !written.includes('file://');
  if (isSame && existsSync(join(chart, 'charts'))) {
    cpSync(join(chart, 'charts'), join(copy, 'charts'), { recursive: true, force: false });
    return;
  }
  // If this fails, the rendering names what is missing.
  await runHelm(helm, ['dependency', 'build', '--', copy], signal);
}
