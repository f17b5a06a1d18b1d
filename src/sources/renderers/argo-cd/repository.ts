// Finds the checkout of a Git repository that an Argo CD object names, and reads its files.
import { statSync } from 'node:fs';
import type { RunContext } from '../../../context.ts';
import { asList, asMap, asString, getPath } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { findSource, type SourceReference } from '../../checkout.ts';
import { shownPath } from '../../confine.ts';
import { readText } from '../../kustomize/file.ts';
import type { ObjectContext } from '../../rendering.ts';
import { APPLICATION } from './kinds.ts';

/** Argo CD has one field for branches, tags and commits. What looks like a version or a hash is taken for no branch. */
function referenceTo(url: string, written: unknown): SourceReference {
  const revision = String(written || 'HEAD');
  const [, type, name = revision] = /^refs\/(tags|heads)\/(.*)/.exec(revision) ?? [];
  const isPinned = type ? type === 'tags' : /^[0-9a-f]{7,64}$|^[\^~<>= ]*v?\d+\.[\d*]|^\*$/.test(name);
  return { title: url, url, ...(isPinned ? { pinned: name } : { branch: name, mayBeTag: !type }) };
}

export function findRepository(
  ctx: RunContext,
  context: ObjectContext,
  repoURL: unknown,
  revision: unknown,
): Promise<string> {
  const url = asString(repoURL);
  if (!url) throw new CannotRender('it has a source without a repoURL', 'add one');
  const others = () =>
    context.allSources
      .list(APPLICATION)
      .flatMap(({ body }) => [getPath(body, 'spec', 'source'), ...asList(getPath(body, 'spec', 'sources'))].map(asMap))
      .map((source) => referenceTo(String(source.repoURL), source.targetRevision));
  return findSource(ctx, context, referenceTo(url, revision), others);
}

export function readFileText(real: string): string {
  if (statSync(real).isFile()) return readText(real);
  throw new CannotRender(`${shownPath(real)} is not a file`, 'correct the path');
}
