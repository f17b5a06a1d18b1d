import { basename } from 'node:path';
import { scoped } from '../base/async.ts';
import { asList, asMap, asText, type Data, dig, tryJson } from '../base/data.ts';
import { Failure, messageOf } from '../base/problem.ts';
import { runProgram } from '../base/program.ts';
import { clip, duration } from '../base/text.ts';
import type { Target } from './kubeconfig.ts';

export interface Issued {
  /** Fields for a kubeconfig's user. */
  readonly user: Data;
  /** In milliseconds since 1970. */
  readonly expires: number;
}

/** Runs a credential plugin as kubectl does. The client library's own runner has no timeout and no refresh. */
export async function runPlugin({ user, cluster }: Target, seconds: number, signal: AbortSignal): Promise<Issued> {
  const exec = asMap(user.exec);
  const command = String(exec.command);
  const failure = (what: string, detail?: string) =>
    new Failure({
      cause: 'cluster-unreachable',
      message: `the kubeconfig's credential plugin ${basename(command)} ${what}`,
      detail,
      fix: asText(exec.installHint) ?? 'install it and sign in before this step; it cannot ask for input here',
    });
  const extension = asList(cluster.extensions).find((one) => dig(one, 'name') === 'client.authentication.k8s.io/exec');
  const about = exec.provideClusterInfo
    ? { ...cluster, extensions: undefined, config: dig(extension, 'extension') }
    : undefined;
  const info = { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster: about } };
  const env = {
    ...process.env,
    ...Object.fromEntries(asList(exec.env).map((one) => [dig(one, 'name'), String(dig(one, 'value'))])),
    KUBERNETES_EXEC_INFO: JSON.stringify(info),
  };
  const limit = { seconds, reason: failure(`timed out after ${duration(seconds)} (api-wait)`) };
  const { code, stdout, stderr } = await scoped(signal, limit, (own) =>
    runProgram(command, asList(exec.args).map(String), { env, signal: own }),
  ).catch((error) => {
    throw error instanceof Failure ? error : failure('cannot be run', messageOf(error));
  });
  if (code !== 0) {
    // A plugin that fails may echo what it was given.
    const given = [...asList(exec.args), ...asList(exec.env).map((one) => dig(one, 'value'))].map(String);
    const said = given.filter(({ length }) => length >= 8).reduce((text, one) => text.replaceAll(one, '***'), stderr);
    throw failure(`failed with exit code ${code}`, clip(said.trim(), 500));
  }
  const status = asMap(dig(tryJson(stdout), 'status'));
  const [token, cert, key] = [status.token, status.clientCertificateData, status.clientKeyData].map(asText);
  if (!token && !cert) throw failure('printed no credential');
  const encoded = (pem = '') => Buffer.from(pem).toString('base64');
  return {
    user: { token, ...(cert ? { 'client-certificate-data': encoded(cert), 'client-key-data': encoded(key) } : {}) },
    expires: Date.parse(asText(status.expirationTimestamp) ?? '') || Number.POSITIVE_INFINITY,
  };
}
