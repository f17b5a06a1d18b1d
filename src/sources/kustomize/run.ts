// Runs `kustomize build`, or else `kubectl kustomize`, with plugins, functions and Helm off.
import type { RunContext } from '../../context.ts';
import { badInput } from '../../errors.ts';
import { inputTooLarge } from '../../io/files.ts';
import { runProcess } from '../../io/process.ts';
import { LIMITS } from '../../limits.ts';
import { CannotRender } from '../cannot-render.ts';

const COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** Kustomize's message, without the objects and literals that it quotes, as any of them may be a secret. */
function safeMessage(stderr: string, copy: string): string {
  const message = stderr
    .replace(/^# Warning: .*$/gm, '')
    .replace(/^\s*error: /i, '')
    .replaceAll(`${copy}/`, '')
    .replaceAll(copy, '.')
    .replace(/(?<=:\/\/)[^\s/]*@/g, '***@')
    .replace(/`\n.*\n`/s, '…')
    .replace(/(?:literal sources?|env source files|invalid value|map\[|\{\\*"|\\n|`).*/s, '…')
    .trim()
    .replace(/(?<!errors:)\n.*/s, '…')
    .replace(/\s+/g, ' ');
  // It wraps the cause in a line for each folder on the way, so the end says the most.
  return message.length > 600 ? `…${message.slice(-600)}` : message;
}

/** Kustomize has read the kustomization, found nothing wrong, and come to a chart. */
export class NeedsHelm extends CannotRender {}

/** Builds `folder`, which lies in the private folder `copy`. */
export async function runKustomize({ signal }: RunContext, copy: string, folder: string): Promise<string> {
  // A remote base may name further ones, and none of them may be a repository on this machine.
  const env = { ...process.env, GIT_ALLOW_PROTOCOL: 'https:http:ssh', GIT_TERMINAL_PROMPT: '0' };
  for (const [program, verb] of COMMANDS) {
    const result = await runProcess(program, [verb, folder], { env, signal }).catch((error) => {
      if (error?.code !== 'ENOENT') throw error;
    });
    if (!result) continue;
    if (result.stdout.length > LIMITS.inputBytes) throw inputTooLarge("Kustomize's output");
    if (result.code === 0) return result.stdout;
    if (/external plugins disabled|unable to find plugin root|exec.* not (?:allowed|enabled)/.test(result.stderr)) {
      throw new CannotRender(
        'it uses a Kustomize plugin or function, and those are never run',
        'build it yourself and give the output as manifests',
      );
    }
    if (result.stderr.includes('must specify --enable-helm')) {
      throw new NeedsHelm(
        'it renders a chart in a remote base or a HelmChartInflationGenerator, and Kustomize may not run Helm',
        'list the chart under helmCharts in this repository, or build it yourself and give the output as manifests',
      );
    }
    throw new CannotRender(
      `Kustomize failed: ${safeMessage(result.stderr, copy)}`,
      'correct it; `kustomize build` shows the whole message',
    );
  }
  throw badInput(
    'a kustomization must be built, but neither kustomize nor kubectl is on the PATH',
    'install either: see https://kubectl.docs.kubernetes.io/installation/, or use the action azure/setup-kubectl',
  );
}
