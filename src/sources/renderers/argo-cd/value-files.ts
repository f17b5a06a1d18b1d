// Finds the files that a Helm source names: beside the chart, from the top of its repository, or in a `$ref` source.
import { posix, relative, resolve, sep } from 'node:path';
import { compareStrings, unique } from '../../../collections.ts';
import type { RunContext } from '../../../context.ts';
import { quote } from '../../../format.ts';
import type { ValuesFile } from '../../../helm/values.ts';
import { asList } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { withoutCredentials } from '../../checkout.ts';
import { findInside, pathInside, shownPath } from '../../confine.ts';
import { titleOf } from '../../objects.ts';
import type { ObjectContext } from '../../rendering.ts';
import type { Expand } from './build-variables.ts';
import { matchesValueFile } from './globs.ts';
import { findRepository, readFileText } from './repository.ts';
import { type Source, writtenSources } from './source.ts';
import { walk } from './tree.ts';

interface Place {
  readonly root: string;
  readonly from: string;
  readonly path: string;
}

const ADDRESS = /^[a-z][a-z0-9+.-]*:\/\//i;

export class HelmFiles {
  constructor(
    private readonly ctx: RunContext,
    private readonly context: ObjectContext,
    private readonly source: Source,
    private readonly expand: Expand,
  ) {}

  /** The real path of a file that must exist. */
  async find(written: string): Promise<string> {
    const { root, from, path } = await this.placeOf(written);
    return pathInside(root, from, path);
  }

  /** In order, each once. A file that is named outright keeps its place, even if a glob before it matches it. */
  async values(): Promise<ValuesFile[]> {
    const entries = asList(this.source.settings.valueFiles).map(String);
    const found = await Promise.all(entries.map((entry) => this.pathsOf(entry)));
    const named = new Set(found.flatMap(({ paths, isGlob }) => (isGlob ? [] : paths)));
    const paths = found.flatMap(({ paths, isGlob }) => paths.filter((path) => !isGlob || !named.has(path)));
    return unique(paths).map((path) => {
      if (ADDRESS.test(path)) return { name: 'values', text: undefined, path };
      this.context.reach(path);
      return { name: shownPath(path), text: readFileText(path) };
    });
  }

  private async placeOf(written: string): Promise<Place> {
    const { application, root, folder } = this.source;
    const [first, ...rest] = written.split('/');
    const referred = writtenSources(application).find(({ ref }) => ref && first === `$${ref}`);
    if (referred) {
      const top = await findRepository(this.ctx, this.context, referred.repoURL, referred.targetRevision);
      return { root: top, from: top, path: posix.join('.', this.expand(rest.join('/'))) };
    }
    const path = this.expand(written);
    return path.startsWith('/') ? { root, from: root, path: posix.join('.', path) } : { root, from: folder, path };
  }

  private async pathsOf(written: string): Promise<{ paths: string[]; isGlob: boolean }> {
    if (ADDRESS.test(written)) return { paths: this.addressesOf(this.expand(written)), isGlob: false };
    const place = await this.placeOf(written);
    const isGlob = /[*?[]/.test(place.path);
    const paths = isGlob
      ? matchesOf(this.context, place)
      : [findInside(place.root, place.from, place.path) ?? []].flat();
    if (paths.length > 0 || this.source.settings.ignoreMissingValueFiles === true) return { paths, isGlob };
    throw new CannotRender(
      `its values file ${quote(written)} does not exist in ${shownPath(place.from)}`,
      'correct the path, or say with source where the repository is checked out',
    );
  }

  private addressesOf(address: string): string[] {
    const shown = quote(withoutCredentials(address).replace(/\?.*/s, ''));
    // Helm would take what follows a comma for another file.
    if (/^https?:[^,"]*$/.test(address)) return [address];
    if (!address.startsWith('secrets')) {
      throw new CannotRender(
        `its values file ${shown} cannot be fetched`,
        'use a path, or an http(s) URL with no comma',
      );
    }
    this.context.warnOnce(
      `${titleOf(this.source.application)} is rendered without its encrypted values ${shown}; ` +
        'if they choose images or nodes, move those settings to a plain file',
    );
    return [];
  }
}

/** A folder's files come before those of its subfolders. */
function matchesOf({ workspace }: ObjectContext, { root, from, path }: Place): string[] {
  const glob = relative(root, resolve(from, path)).replaceAll(sep, '/');
  const sortKey = (file: string) =>
    `${posix.dirname(`top/${file}`).replace(/\/|$/g, '\u0001')}\0${posix.basename(file)}`;
  return walk(workspace, root, { glob })
    .filter((entry) => !entry.isFolder && matchesValueFile(glob, entry.path))
    .sort((a, b) => compareStrings(sortKey(a.path), sortKey(b.path)))
    .map((entry) => pathInside(root, root, entry.path));
}
