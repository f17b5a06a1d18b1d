// Runs `helm template`, and turns its failure into a message that is safe to show.
import { badInput, Failure } from '../errors.ts';
import { TempDir } from '../io/temp-dir.ts';
import { flagWords, type HelmFlag, SKIP_SCHEMA } from './flags.ts';
import { redactHelmError } from './redact.ts';
import { runHelm } from './run.ts';
import type { TemplateRequest } from './template-request.ts';
import { inspectValues, type NumericTag } from './values.ts';

export interface TemplateResult {
  readonly text: string;
  /** What an upgrade renders, if the chart tells one from a first install. */
  readonly upgradeText?: string | undefined;
  /** Tags in the values that Helm will have changed, if it used them. */
  readonly numericTags: readonly NumericTag[];
}

function fixFor(stderr: string): string {
  if (stderr.includes('requires kubeVersion'))
    return "check the chart's version; offline, give your cluster's with --kube-version in helm-args";
  if (/execution error.*\w\.\w+\/v\d/.test(stderr))
    return 'if the chart asks for an API, add its definition to manifests, or give --api-versions in helm-args';
  return 'check the chart, its version and its values; `helm template` shows what is hidden here';
}

export async function helmTemplate(
  request: TemplateRequest,
  program: string,
  signal: AbortSignal,
): Promise<TemplateResult> {
  const inspected = request.values.map(inspectValues);
  const numericTags = inspected.flatMap((file) => file.numericTags);
  const tempDir = new TempDir();
  try {
    const flags: HelmFlag[] = [
      { name: 'namespace', value: request.release.namespace },
      ...request.values.map(({ path, text = '' }, index) => ({
        name: 'values',
        value: path ?? tempDir.writeFile(`${index}.yaml`, text),
      })),
      ...request.flags,
    ];
    const args = ['template', ...flagWords(flags), '--', request.release.name, request.chart];
    const result = await runHelm(program, args, signal);
    if (result.code === 0) return { text: result.stdout, numericTags };
    if (flags.includes(SKIP_SCHEMA) && result.stderr.includes(`unknown flag: --${SKIP_SCHEMA.name}`)) {
      throw badInput('this Helm is too old to render charts safely', 'install Helm 3.16 or later');
    }
    if (numericTags[0] && /tag\b/i.test(result.stderr)) throw numericTags[0].failure;
    throw new Failure({
      cause: 'bad-input',
      message: `Helm could not render ${request.title}`,
      detail: redactHelmError(
        result.stderr,
        request,
        inspected.flatMap((file) => file.texts),
      ),
      fix: fixFor(result.stderr),
    });
  } finally {
    tempDir.remove();
  }
}
