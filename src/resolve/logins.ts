import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { asMap, asText, type Data, dig, tryJson } from '../base/data.ts';
import { runProgram } from '../base/program.ts';
import { normaliseRegistry, type Reference } from '../plan/reference.ts';

export type Login =
  | { readonly kind: 'password'; readonly username: string; readonly password: string }
  | { readonly kind: 'refresh-token'; readonly token: string };

/** As a kubelet matches the keys of a pull secret: the host part by part, with `*`, the port, and a path prefix. */
export function keyMatches(key: string, { registry, repository }: Reference): boolean {
  const [host = '', ...path] = key.replace(/^https?:\/\//, '').split('/');
  const prefix = path.join('/').replace(/^v[12](?:\/|$)|\/$/g, '');
  const wanted = normaliseRegistry(host).replace(/^registry-1\.(?=docker\.io$)/, '');
  const pattern = wanted.replace(/[^\w*-]/g, '\\$&').replace(/\*+/g, '[^.:]*');
  return new RegExp(`^${pattern}$`).test(registry) && (!prefix || `${repository}/`.startsWith(`${prefix}/`));
}

function loginOf(entry: unknown): Login | undefined {
  const token = asText(dig(entry, 'identitytoken'));
  if (token) return { kind: 'refresh-token', token };
  const [, name, word] =
    /^([^:]*):(.*)$/s.exec(Buffer.from(asText(dig(entry, 'auth')) ?? '', 'base64').toString()) ?? [];
  const [username, password] = [name ?? asText(dig(entry, 'username')), word ?? asText(dig(entry, 'password'))];
  return username !== undefined && password ? { kind: 'password', username, password } : undefined;
}

function loginsAmong(auths: unknown, reference: Reference): Login[] {
  return Object.entries(asMap(auths)).flatMap(([key, entry]) => (keyMatches(key, reference) && loginOf(entry)) || []);
}

/** The logins that a pull secret's data holds for an image's registry. */
export function secretLogins(data: Readonly<Record<string, string>>, reference: Reference): Login[] {
  const parsed = (key: string) => tryJson(Buffer.from(data[key] ?? '', 'base64').toString());
  return loginsAmong(dig(parsed('.dockerconfigjson'), 'auths') ?? parsed('.dockercfg'), reference);
}

function dockerConfig(): Data {
  try {
    return asMap(
      tryJson(readFileSync(join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json'), 'utf8')),
    );
  } catch {
    return {};
  }
}

/** What `docker login` left on this machine, in its file or with a credential helper. */
export async function dockerLogins(reference: Reference, signal: AbortSignal): Promise<Login[]> {
  const config = dockerConfig();
  const written = loginsAmong(config.auths, reference);
  const server = reference.registry === 'docker.io' ? 'https://index.docker.io/v1/' : reference.registry;
  const helper = asText(dig(config, 'credHelpers', server)) ?? asText(config.credsStore);
  if (!helper || !/^[\w.-]+$/.test(helper)) return written;
  const ended = await runProgram(`docker-credential-${helper}`, ['get'], { input: server, signal }).catch(
    () => undefined,
  );
  const { Username: username, Secret: secret } = asMap(tryJson(ended?.stdout ?? ''));
  const login = loginOf(username === '<token>' ? { identitytoken: secret } : { username, password: secret });
  return login ? [login, ...written] : written;
}
