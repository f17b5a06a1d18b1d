// The entry of kube-prepull-helm, which pulls what a Helm call will deploy and then runs the real Helm.
import { Failure, messageOf } from './errors.ts';
import { sanitize } from './format.ts';
import { flagValues } from './helm/flags.ts';
import { type HelmDeploy, hasStrayWords, parseDeploy } from './helm/stand-in/deploy.ts';
import { isUnderHelmfile } from './helm/stand-in/helmfile.ts';
import { execHelm, findHelm } from './helm/stand-in/real-helm.ts';
import { StreamCopies } from './helm/stand-in/streams.ts';
import { MODE_TABLE } from './modes/index.ts';
import type { Reporter } from './report/reporter.ts';
import { terminalReporter } from './report/terminal.ts';
import { problemLines } from './report/text.ts';
import { type BeforeHelm, beforeHelm } from './run/before-helm.ts';

/** Also keeps what went wrong, to be said again where standard error is not shown. */
function keepingTroubles(reporter: Reporter, troubles: (readonly string[])[]): Reporter {
  const keep = (level: 'warn' | 'error') => (lines: readonly string[]) => {
    troubles.push(lines);
    reporter[level](lines);
  };
  return { ...reporter, warn: keep('warn'), error: keep('error') };
}

function repeatForHelmfile({ flags }: HelmDeploy, troubles: readonly (readonly string[])[]): void {
  const isParsed = flagValues(flags, 'output').some((format) => format !== 'table');
  if (troubles.length === 0 || isParsed || !isUnderHelmfile()) return;
  process.stdout.write(troubles.map((lines) => `kube-prepull warning: ${lines.join('\n')}\n`).join(''));
}

async function main(argv: readonly string[]): Promise<number> {
  const troubles: (readonly string[])[] = [];
  // Standard output is Helm's alone: scripts parse it.
  const reporter = keepingTroubles(terminalReporter(process.stderr, process.stderr, process.env), troubles);
  const streams = new StreamCopies(argv);
  try {
    const helm = findHelm(process.env.KUBE_PREPULL_HELM_PATH || 'helm', process.argv[1] ?? '', process.env);
    const deploy = parseDeploy(argv);
    if (hasStrayWords(argv)) {
      reporter.warn([
        'nothing is pulled, as the release cannot be told from these arguments; write flags as --name=value',
      ]);
    }
    const { exitCode, afterHelm }: BeforeHelm = deploy
      ? await beforeHelm(MODE_TABLE, deploy, helm, streams, reporter).finally(() => streams.tempDir.remove())
      : { exitCode: 0 };
    if (exitCode !== 0) return exitCode;
    if (deploy) repeatForHelmfile(deploy, troubles);
    const code = await execHelm(helm, streams.helmArguments(), streams.descriptors);
    // A download may be why Helm's wait failed. After a signal, nobody is waiting to hear.
    if (code < 128) await afterHelm?.();
    return code;
  } catch (error) {
    reporter.error(
      (error instanceof Failure ? error.problems.flatMap(problemLines) : [messageOf(error)]).map(sanitize),
    );
    return 2;
  }
}

void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
