import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { asList, asMap, asText, type Data, dig, isMap } from '../base/data.ts';
import { decode } from '../base/files.ts';
import { badInput } from '../base/problem.ts';
import { nearest, quote } from '../base/text.ts';
import { parseYaml } from '../base/yaml.ts';

/** The cluster and user of one context, in kubeconfig's own field names, with absolute paths. */
export interface Target {
  readonly cluster: Data;
  readonly user: Data;
  readonly namespace: string | undefined;
}

interface File {
  readonly config: Data;
  readonly folder: string;
}

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** The kubeconfig that an input holds, plain or in base64. Undefined for a path. */
export function contentOf(input: string): string | undefined {
  const isConfig = (text: string) => /(?:^|[\s{,])"?(?:clusters|apiVersion|users)"?\s*:/.test(text);
  if (isConfig(input)) return input;
  const decoded = /^[\w+/=\s-]{40,}$/.test(input) ? decode(Buffer.from(input, 'base64')) : '';
  return isConfig(decoded) ? decoded : undefined;
}

function parse(text: string, name: string, folder: string): File {
  const config = parseYaml(text, name) ?? {};
  if (!isMap(config)) throw badInput(`${name} is not a kubeconfig`, 'give a file that kubectl can use');
  return { config, folder };
}

function readFile(path: string): File {
  let text: string;
  try {
    text = decode(readFileSync(path));
  } catch {
    throw badInput(`the kubeconfig ${quote(path)} cannot be read`, 'check that it is a file that this user may read');
  }
  return parse(text, `the kubeconfig ${path}`, dirname(path));
}

function findFiles(input: string | undefined, env: NodeJS.ProcessEnv): File[] {
  const content = input && contentOf(input);
  if (content) return [parse(content, 'kubeconfig', '.')];
  const list = input ?? (env.KUBECONFIG || join(env.HOME || homedir(), '.kube', 'config'));
  const paths = list.split(delimiter).map((path) => path.replace(/^~(?=\/)/, homedir()));
  const files = paths.filter((path) => existsSync(path)).map(readFile);
  if (input && files.length === 0) {
    // What is no path may be a damaged secret.
    const shown = /^[\w./~:\\-]{1,200}$/.test(input) && /[./]/.test(input) ? ` ${quote(input)}` : '';
    throw badInput(
      `kubeconfig${shown} is neither a file nor a kubeconfig's content`,
      'give a path, the content, or its base64',
    );
  }
  return files;
}

function inCluster({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port,
}: NodeJS.ProcessEnv): Target | undefined {
  if (!host || !port || !existsSync(`${POD_ACCOUNT}/token`)) return undefined;
  const namespace = `${POD_ACCOUNT}/namespace`;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${POD_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${POD_ACCOUNT}/token` },
    namespace: existsSync(namespace) ? readFileSync(namespace, 'utf8').trim() : undefined,
  };
}

/** The first entry of that name, as kubectl merges files. Its paths start from its own file. */
function entry(files: readonly File[], kind: 'cluster' | 'user' | 'context', name: string): Data {
  const all = files.flatMap(({ config, folder }) =>
    asList(config[`${kind}s`]).map((item) => ({
      name: String(dig(item, 'name')),
      fields: asMap(dig(item, kind)),
      folder,
    })),
  );
  const found = all.find((one) => one.name === name);
  if (!found) {
    const names = all.map((one) => one.name);
    const fix = names.length > 0 ? `did you mean ${nearest(name, names)}?` : `add a ${kind} to it`;
    throw badInput(`the kubeconfig has no ${kind} ${quote(name)}`, fix);
  }
  const fields: Record<string, unknown> = { ...found.fields };
  for (const field of PATH_FIELDS) {
    const path = asText(fields[field]);
    fields[field] = path && resolve(found.folder, path);
  }
  const command = asText(dig(fields, 'exec', 'command'));
  if (command?.includes('/')) fields.exec = { ...asMap(fields.exec), command: resolve(found.folder, command) };
  return fields;
}

/** Chooses as kubectl does, except that with no kubeconfig there is no target, rather than localhost. */
export function findTarget(
  input: string | undefined,
  context: string | undefined,
  env: NodeJS.ProcessEnv,
): Target | undefined {
  const files = findFiles(input, env);
  const name = context ?? files.map(({ config }) => asText(config['current-context'])).find(Boolean);
  if (!name && files.some(({ config }) => asList(config.contexts).length > 0)) {
    throw badInput('the kubeconfig has no current context', 'set context');
  }
  if (!name || files.length === 0) return name ? undefined : inCluster(env);
  const { cluster, user, namespace } = entry(files, 'context', name);
  return {
    cluster: entry(files, 'cluster', String(cluster)),
    user: user ? entry(files, 'user', String(user)) : {},
    namespace: asText(namespace),
  };
}

/** The texts in a kubeconfig that let their holder in. */
export function secretsOf(user: unknown): string[] {
  const provider = ['id-token', 'access-token', 'refresh-token', 'client-secret'];
  const variables = asList(dig(user, 'exec', 'env')).filter((one) =>
    /SECRET|TOKEN|PASS|KEY/i.test(String(dig(one, 'name'))),
  );
  return [
    ...['token', 'password', 'client-key-data'].map((key) => dig(user, key)),
    ...provider.map((key) => dig(user, 'auth-provider', 'config', key)),
    ...variables.map((variable) => dig(variable, 'value')),
  ].flatMap((value) => asText(value) ?? []);
}
