// Points the options that name files at the base's copy of the repository.
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { flagWords, type HelmFlag, readHelmArguments } from '../helm/flags.ts';
import { tryStat } from '../io/files.ts';
import { expandGlob, filesBehind } from '../io/find-files.ts';
import type { Settings } from '../options/table.ts';
import type { Repository } from '../sources/git-repository.ts';

/** Where a path is at the base. What Git does not keep, such as a pipe or an ignored file, is `same` on both sides. */
type Place = { readonly kind: 'copied' | 'same'; readonly path: string } | { readonly kind: 'absent' };

const MANIFEST_NAME = /\.(?:ya?ml|json)$|\bKustomization$/i;

function pathsOf(place: Place): string[] {
  return place.kind === 'absent' ? [] : [place.path];
}

export class BasePaths {
  /** The sources that could not be had at the base, and so show no change. */
  readonly uncompared: string[] = [];

  constructor(
    private readonly repository: Repository,
    private readonly copy: string,
  ) {}

  /** The same settings, without the inputs that the base does not have. */
  async settingsAtBase(settings: Settings): Promise<Settings> {
    const each = async <T>(items: readonly T[], map: (item: T) => Promise<T[]>) =>
      (await Promise.all(items.map(map))).flat();
    const { chart } = settings;
    const isLocalChart = chart !== undefined && !settings['chart-repo'] && existsSync(chart);
    const { words, flags } = readHelmArguments(settings['helm-args']);
    return {
      ...settings,
      manifests: await each(settings.manifests, (entry) => this.manifests(entry)),
      chart: isLocalChart ? (await this.source(chart))[0] : chart,
      helmfile: settings.helmfile && (await this.source(settings.helmfile))[0],
      'helmfile-args': await each(settings['helmfile-args'], (word) => this.helmfileWord(word)),
      values: await each(settings.values, (path) => this.file(path)),
      'helm-args': [...flagWords(await each(flags, (flag) => this.helmFlag(flag))), ...words],
      source: await each(settings.source, async ({ key, folder }) =>
        (await this.file(folder)).map((path) => ({ key, folder: path })),
      ),
    };
  }

  private async place(given: string): Promise<Place> {
    const isStream =
      given === '-' || /^\/(?:dev|proc)\/(?!shm)|^[a-z][a-z0-9+-]+:\/\//i.test(given) || tryStat(given)?.isFIFO();
    const inner = isStream ? undefined : this.repository.pathWithin(resolve(given));
    if (inner === undefined) return { kind: 'same', path: given };
    const path = join(this.copy, inner);
    if (existsSync(path) || (await filesBehind(path)).length > 0) return { kind: 'copied', path };
    const isApart = this.isInOtherCheckout(inner) || (await this.repository.isIgnored(inner));
    return isApart ? { kind: 'same', path: given } : { kind: 'absent' };
  }

  private isInOtherCheckout(inner: string): boolean {
    if (inner === '.' || existsSync(join(this.copy, inner))) return false;
    return existsSync(join(this.repository.root, inner, '.git')) || this.isInOtherCheckout(dirname(inner));
  }

  private async file(given: string): Promise<string[]> {
    return pathsOf(await this.place(given));
  }

  private async source(given: string): Promise<string[]> {
    const place = await this.place(given);
    if (place.kind === 'same') this.uncompared.push(given === '-' ? 'standard input' : given);
    return pathsOf(place);
  }

  private async manifests(given: string): Promise<string[]> {
    const [path] = await this.source(given);
    if (path === undefined) return [];
    const stats = tryStat(path);
    const isFolders = async () => stats?.isDirectory() ?? (await expandGlob(path)).files.length === 0;
    const isEmpty =
      path !== given && (await isFolders()) && !(await filesBehind(path)).some((file) => MANIFEST_NAME.test(file));
    return isEmpty ? [] : [path];
  }

  /** helmfile takes a relative path from its own folder, which is the copy's already. */
  private async helmfileWord(word: string): Promise<string[]> {
    const [, flag = '', path = ''] = /^(--[\w-]+=)?(.*)$/s.exec(word) ?? [];
    return [isAbsolute(path) ? flag + ((await this.file(path))[0] ?? path) : word];
  }

  private async helmFlag(flag: HelmFlag): Promise<HelmFlag[]> {
    const { name, value = '' } = flag;
    // Without a slash, a post-renderer is a program on the PATH or a plugin.
    const namesFiles = name === 'values' || name === 'set-file' || (name === 'post-renderer' && value.includes('/'));
    if (!namesFiles) return [flag];
    const items = value.split(',').map(async (item) => {
      const key = name === 'set-file' ? item.slice(0, item.indexOf('=') + 1) : '';
      return (await this.file(item.slice(key.length))).map((path) => ({ name, value: key + path }));
    });
    return (await Promise.all(items)).flat();
  }
}
