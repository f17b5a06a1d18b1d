// Turns the API server's errors into problems with a cause and a fix.

import { Failure, type Problem } from '../errors.ts';
import { truncate } from '../format.ts';
import { asString, getPath, tryParseJson } from '../yaml/fields.ts';

export interface RequestAttributes {
  readonly verb: string;
  readonly resource: string;
  readonly namespace: string | undefined;
}

/** The API server answered, and said no. */
export class ApiError extends Failure {
  constructor(
    readonly status: number,
    /** True if RBAC refused, and not admission. */
    readonly isForbidden: boolean,
    /** Also true of a namespace that is being deleted. */
    readonly isNamespaceMissing: boolean,
    problem: Problem,
  ) {
    super(problem);
  }
}

export function serverMessage(body: string): string {
  return truncate(asString(getPath(tryParseJson(body), 'message')) ?? body.trim(), 1000);
}

export function namespaceDeletedProblem(namespace: string | undefined): Problem {
  return {
    cause: 'namespace-deleted',
    message: `the namespace ${namespace} is being deleted, or just was`,
    fix: 'find out what deletes it; once it is gone, run again with create-namespace, or use another namespace',
  };
}

export function toApiError(status: number, body: string, { verb, resource, namespace }: RequestAttributes): ApiError {
  const detail = serverMessage(body);
  const what = `${verb} ${resource} ${namespace ? `in namespace ${namespace}` : 'in the cluster'}`;
  const isAdmission = /admission webhook|exceeded quota|failed quota|violates|denied request|being terminated/i.test(
    detail,
  );
  const isAnonymous = status === 403 && detail.includes('User "system:anonymous"');
  const isForbidden = status === 403 && !isAdmission && !isAnonymous;
  const isTerminating = status === 403 && /because it is being terminated/.test(detail);
  const isNamespaceMissing =
    isTerminating || (status === 404 && resource !== 'namespaces' && /^namespaces "/.test(detail));
  const made = (problem: Problem) => new ApiError(status, isForbidden, isNamespaceMissing, problem);
  if (status === 401) {
    const message = "the API server does not accept the kubeconfig's credentials";
    return made({
      cause: 'forbidden',
      message,
      detail,
      fix: 'check that it has a token or certificate; renew that, or sign in again',
    });
  }
  if (isAnonymous) {
    const message = "the kubeconfig's token is empty or missing, so the API server does not know who is asking";
    return made({ cause: 'forbidden', message, fix: "put a token or a client certificate in the kubeconfig's user" });
  }
  if (isForbidden) {
    const fix = 'grant it; mode rbac prints the rules that these options need';
    return made({ cause: 'forbidden', message: `not allowed to ${what}`, detail, fix });
  }
  if (isTerminating) return made(namespaceDeletedProblem(namespace));
  if (isNamespaceMissing) {
    const fix = 'check namespace, or set create-namespace to true';
    return made({ cause: 'bad-input', message: `the namespace ${namespace} does not exist`, fix });
  }
  const message = `the API server refused to ${what}`;
  if (['daemonsets', 'jobs', 'pods'].includes(resource)) {
    const fix = 'meet the rule with pod-overrides, or use another namespace';
    const reason = /exceeded quota/.test(detail) ? 'QuotaExceeded' : undefined;
    return made({ cause: 'pods-rejected', reason, message, detail, fix });
  }
  if (isAdmission) {
    const fix =
      resource === 'namespaces'
        ? 'create the namespace yourself, as the rule demands'
        : `exempt kube-prepull's ${resource} from the rule, or use another namespace`;
    return made({ cause: 'pods-rejected', message, detail, fix });
  }
  const fix = 'check that the kubeconfig points at a Kubernetes API server';
  return made({ cause: 'unexpected', message, detail, fix });
}

export function hasStatus(error: unknown, ...statuses: readonly number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function isForbidden(error: unknown): error is ApiError {
  return error instanceof ApiError && error.isForbidden;
}

/** For `catch`: those statuses give undefined. */
export function ignoreStatus(...statuses: readonly number[]): (error: unknown) => undefined {
  return (error) => {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  };
}

/** For `catch`: a refusal by RBAC gives undefined. */
export function ignoreForbidden(error: unknown): undefined {
  if (isForbidden(error)) return undefined;
  throw error;
}
