// Reads the user's own Helm settings, and copies them for a program that would change them.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryStat } from '../io/files.ts';
import { parseYaml } from '../yaml/documents.ts';
import { asList, asMap, type Fields, getPath } from '../yaml/fields.ts';
import { runHelm } from './run.ts';

/** Such as `HELM_REPOSITORY_CONFIG`. */
export async function helmVariables(program: string, signal: AbortSignal): Promise<NodeJS.ProcessEnv> {
  const { stdout } = await runHelm(program, ['env'], signal);
  return Object.fromEntries([...stdout.matchAll(/^(\w+)="(.*)"\r?$/gm)].map(([, name, value]) => [name, value]));
}

/** The entries that `helm repo add` made, with their logins. */
export function repositoriesIn(path: string | undefined): Fields[] {
  if (!path || !tryStat(path)?.isFile()) return [];
  return asList(getPath(parseYaml(readFileSync(path, 'utf8'), path), 'repositories')).map(asMap);
}

/** The variables under which Helm has the user's repositories, indexes and logins, and writes only to `folder`. */
export function copySettings(user: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const copy = (path: string | undefined, name: string) => {
    if (path && tryStat(path)?.isFile()) copyFileSync(path, join(folder, name));
    return join(folder, name);
  };
  const cache = user.HELM_REPOSITORY_CACHE ?? '';
  for (const name of tryStat(cache) ? readdirSync(cache) : [])
    if (name.endsWith('-index.yaml')) copy(join(cache, name), name);
  return {
    HELM_REPOSITORY_CONFIG: copy(user.HELM_REPOSITORY_CONFIG, 'repositories.yaml'),
    HELM_REGISTRY_CONFIG: copy(user.HELM_REGISTRY_CONFIG, 'config.json'),
    HELM_REPOSITORY_CACHE: folder,
    HELM_CONTENT_CACHE: folder,
  };
}

/** The variables under which Helm has no login: neither its own, nor Docker's, on which it falls back. */
export function settingsWithoutLogins(folder: string): Record<string, string> {
  const config = join(folder, 'config.json');
  // If the file names no registry, Helm asks the system's credential store.
  writeFileSync(config, JSON.stringify({ auths: { 'none.invalid': {} } }));
  return {
    HELM_REPOSITORY_CONFIG: join(folder, 'repositories.yaml'),
    HELM_REGISTRY_CONFIG: config,
    DOCKER_CONFIG: folder,
  };
}
