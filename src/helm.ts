import { Failure, messageOf } from './base/problem.ts';
import { plain } from './base/text.ts';
import { beforeHelm } from './modes/before-helm.ts';
import { terminalScreen } from './report/terminal.ts';
import { problemLines } from './report/wording.ts';
import { deployIn } from './stand-in/deploy.ts';
import { findHelm, handOver } from './stand-in/real-helm.ts';
import { Streams } from './stand-in/streams.ts';

async function main(argv: readonly string[]): Promise<number> {
  // Standard output is Helm's alone: scripts parse it.
  const screen = terminalScreen(process.stderr, process.stderr, process.env);
  const streams = new Streams(argv);
  try {
    const helm = findHelm(process.env.KUBE_PREPULL_HELM_PATH || 'helm', process.argv[1] ?? '', process.env);
    const deploy = deployIn(argv);
    const code = deploy ? await beforeHelm(deploy, helm, streams, screen).finally(() => streams.scratch.remove()) : 0;
    return code || (await handOver(helm, argv, streams.descriptors));
  } catch (error) {
    screen.error((error instanceof Failure ? error.problems.flatMap(problemLines) : [messageOf(error)]).map(plain));
    return 2;
  }
}

void main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
