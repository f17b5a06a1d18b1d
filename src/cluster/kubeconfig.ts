// Finds and reads a kubeconfig as kubectl does.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { badInput } from '../errors.ts';
import { formatList, quote, suggestChoice } from '../format.ts';
import { decode, readInput } from '../io/files.ts';
import { parseYaml } from '../yaml/documents.ts';
import { asList, asMap, asString, type Fields, getPath, isMap } from '../yaml/fields.ts';

/** The cluster and user of one context, in kubeconfig's own field names, with absolute paths. */
export interface KubeContext {
  /** Undefined for a pod's own ServiceAccount. */
  readonly name?: string;
  readonly cluster: Fields;
  readonly user: Fields;
  readonly namespace: string | undefined;
}

interface File {
  readonly config: Fields;
  readonly folder: string;
}

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';
const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** The kubeconfig that an input holds, plain or in base64. Undefined for a path. */
export function kubeconfigContent(input: string): string | undefined {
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

async function readFile(path: string, signal: AbortSignal): Promise<File> {
  return parse(decode(await readInput(path, 'kubeconfig', signal)), `the kubeconfig ${path}`, dirname(path));
}

function existingPaths(input: string | undefined, env: NodeJS.ProcessEnv): string[] {
  const list = input ?? (env.KUBECONFIG || join(env.HOME || homedir(), '.kube', 'config'));
  const paths = list.split(delimiter).map((path) => path.replace(/^~(?=\/)/, () => homedir()));
  return paths.filter((path) => existsSync(path));
}

async function findFiles(input: string | undefined, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<File[]> {
  const content = input && kubeconfigContent(input);
  if (content) return [parse(content, 'kubeconfig', '.')];
  const files = await Promise.all(existingPaths(input, env).map((path) => readFile(path, signal)));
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
}: NodeJS.ProcessEnv): KubeContext | undefined {
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT_DIR}/token`)) return undefined;
  const namespace = `${SERVICE_ACCOUNT_DIR}/namespace`;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': `${SERVICE_ACCOUNT_DIR}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT_DIR}/token` },
    namespace: existsSync(namespace) ? readFileSync(namespace, 'utf8').trim() : undefined,
  };
}

/** The first entry of that name, as kubectl merges files. Its paths start from its own file. */
function entry(files: readonly File[], kind: 'cluster' | 'user' | 'context', name: string): Fields {
  const all = files.flatMap(({ config, folder }) =>
    asList(config[`${kind}s`]).map((item) => ({
      name: String(getPath(item, 'name')),
      fields: asMap(getPath(item, kind)),
      folder,
    })),
  );
  const found = all.find((one) => one.name === name);
  if (!found) {
    const names = all.map((one) => one.name);
    const fix =
      names.length > 0 ? suggestChoice(name, names, `it has ${formatList(names, 10)}`) : `add a ${kind} to it`;
    throw badInput(`the kubeconfig has no ${kind} ${quote(name)}`, fix);
  }
  const fields: Record<string, unknown> = { ...found.fields };
  for (const field of PATH_FIELDS) {
    const path = asString(fields[field]);
    fields[field] = path && resolve(found.folder, path);
  }
  const command = asString(getPath(fields, 'exec', 'command'));
  if (command?.includes('/')) fields.exec = { ...asMap(fields.exec), command: resolve(found.folder, command) };
  return fields;
}

/** Chooses as kubectl does, except that with no kubeconfig there is no target, rather than localhost. */
export async function findKubeContext(
  input: string | undefined,
  context: string | undefined,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<KubeContext | undefined> {
  const files = await findFiles(input, env, signal);
  const name = context ?? files.map(({ config }) => asString(config['current-context'])).find(Boolean);
  if (!name && files.some(({ config }) => asList(config.contexts).length > 0)) {
    throw badInput('the kubeconfig has no current context', 'set context');
  }
  if (!name || files.length === 0) return name ? undefined : inCluster(env);
  const { cluster, user, namespace } = entry(files, 'context', name);
  return {
    name,
    cluster: entry(files, 'cluster', String(cluster)),
    user: user ? entry(files, 'user', String(user)) : {},
    namespace: asString(namespace),
  };
}

/** The texts in a kubeconfig that let their holder in. */
export function userSecrets(user: unknown): string[] {
  const provider = ['id-token', 'access-token', 'refresh-token', 'client-secret'];
  const variables = asList(getPath(user, 'exec', 'env')).filter((one) =>
    /SECRET|TOKEN|PASS|KEY/i.test(String(getPath(one, 'name'))),
  );
  return [
    ...['token', 'password', 'client-key-data'].map((key) => getPath(user, key)),
    ...provider.map((key) => getPath(user, 'auth-provider', 'config', key)),
    ...variables.map((variable) => getPath(variable, 'value')),
  ].flatMap((value) => asString(value) ?? []);
}
