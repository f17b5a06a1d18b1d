// Expands $ARGOCD_APP_NAME and the other variables of a build. The runner's own environment is never read.
import { join } from 'node:path';
import type { RunContext } from '../../../context.ts';
import { getPath } from '../../../yaml/fields.ts';
import { checkoutAt } from '../../checkout.ts';
import { readYamlMap } from '../../kustomize/file.ts';
import type { ObjectContext } from '../../rendering.ts';
import { destinationNamespace, type Source } from './source.ts';

export type Expand = (text: unknown) => string;

function uses({ settings }: Source, variable: string): boolean {
  return JSON.stringify(settings).includes(variable);
}

/** The commit or chart version that would be synced. Git is asked only if a setting uses it. */
async function revisionOf(ctx: RunContext, context: ObjectContext, source: Source): Promise<string | undefined> {
  if (!uses(source, 'ARGOCD_APP_REVISION')) return undefined;
  if (source.isFetched) return String(readYamlMap(join(source.root, 'Chart.yaml')).version);
  const target = String(source.written.targetRevision);
  return /^[0-9a-f]{40}$/.test(target) ? target : (await checkoutAt(ctx, context, source.root)).commit;
}

export async function buildVariables(ctx: RunContext, context: ObjectContext, source: Source): Promise<Expand> {
  const { application, written } = source;
  const revision = await revisionOf(ctx, context, source);
  // Outside a Git repository it stays a variable, and is refused if it reaches an image.
  const unknown = '$ARGOCD_APP_REVISION';
  const variables = new Map<string, unknown>([
    ['$', '$'],
    ['ARGOCD_APP_NAME', uses(source, 'ARGOCD_APP_NAME') && source.instanceName()],
    ['ARGOCD_APP_NAMESPACE', destinationNamespace(application)],
    ['ARGOCD_APP_PROJECT_NAME', getPath(application.body, 'spec', 'project')],
    ['ARGOCD_APP_REVISION', revision ?? unknown],
    ['ARGOCD_APP_REVISION_SHORT', revision?.slice(0, 7) ?? unknown],
    ['ARGOCD_APP_REVISION_SHORT_8', revision?.slice(0, 8) ?? unknown],
    ['ARGOCD_APP_SOURCE_REPO_URL', written.repoURL],
    ['ARGOCD_APP_SOURCE_PATH', written.path],
    ['ARGOCD_APP_SOURCE_TARGET_REVISION', written.targetRevision],
  ]);
  // The syntax of Go's os.Expand. Any other variable is empty.
  return (text) =>
    String(text ?? '').replace(/\$(?:\{([^{}]*)\}|([*#$@!?\d-]|\w+))/g, (_, braced, bare) =>
      String(variables.get(braced ?? bare) ?? ''),
    );
}
