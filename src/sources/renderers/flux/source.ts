// Finds the folder of a Flux source, and says what is special about the object that uses it.
import type { RunContext } from '../../../context.ts';
import { namespacedName } from '../../../plan/need.ts';
import { asMap, asString, getPath } from '../../../yaml/fields.ts';
import { findSource, type SourceReference } from '../../checkout.ts';
import { pathInside } from '../../confine.ts';
import type { ObjectReference } from '../../kinds.ts';
import { describeObject } from '../../objects.ts';
import type { FoundObject, ObjectContext } from '../../rendering.ts';
import { assembleArtifact } from './artifact.ts';
import { lookUp } from './references.ts';

/** In Flux's order: commit, name, semver, tag, branch. */
function revisionOf(source: FoundObject | undefined): Pick<SourceReference, 'pinned' | 'branch'> {
  if (source?.kind !== 'GitRepository') return {};
  const { commit, name, semver, tag, branch } = asMap(getPath(source.body, 'spec', 'ref'));
  const [, type, bare] = /^refs\/(tags|heads)\/(.*)/.exec(String(name)) ?? [];
  if (!commit && name) return type === 'tags' ? { pinned: bare } : { branch: bare ?? String(name) };
  const pin = commit ?? semver ?? tag;
  return pin ? { pinned: String(pin) } : { branch: String(branch ?? 'HEAD') };
}

function checkedOutRoot(
  ctx: RunContext,
  reference: ObjectReference,
  owner: FoundObject,
  context: ObjectContext,
): Promise<string> {
  const describe = (named: ObjectReference, source: FoundObject | undefined): SourceReference => {
    const name = namespacedName(named, context.options.namespace);
    return {
      title: `${named.kind} ${name}`,
      name,
      url: asString(getPath(source?.body, 'spec', 'url')),
      ...revisionOf(source),
    };
  };
  const others = () => context.allSources.list(reference).map((one) => describe(one, one));
  return findSource(ctx, context, describe(reference, lookUp(reference, owner, context)), others);
}

export function isGivenAsSource(reference: ObjectReference, { options }: ObjectContext): boolean {
  return options.sources.some(({ key }) => key === namespacedName(reference, options.namespace));
}

export async function sourceRoot(
  ctx: RunContext,
  reference: ObjectReference,
  owner: FoundObject,
  context: ObjectContext,
): Promise<string> {
  const rootOf = (source: ObjectReference, user: FoundObject) => checkedOutRoot(ctx, source, user, context);
  const artifact = !isGivenAsSource(reference, context) && (await assembleArtifact(reference, owner, context, rootOf));
  return artifact || rootOf(reference, owner);
}

/** To Flux, a path that starts with a slash starts at the source's top too. */
export function fromTop(path: unknown): string {
  return String(path ?? '').replace(/^\/+/, '') || '.';
}

export function pathInSource(root: string, path: unknown): string {
  return pathInside(root, root, fromTop(path));
}

export function isForAnotherCluster(object: FoundObject): boolean {
  return Boolean(getPath(object.body, 'spec', 'kubeConfig'));
}

export function warnOfState(object: FoundObject, { warnOnce }: ObjectContext): void {
  if (isForAnotherCluster(object)) {
    warnOnce(`${describeObject(object)} has a kubeConfig, so it is meant for another cluster and is left out`);
  } else if (getPath(object.body, 'spec', 'suspend') === true) {
    warnOnce(`${describeObject(object)} is suspended. Its images are pulled, though Flux will not apply it yet`);
  }
}
