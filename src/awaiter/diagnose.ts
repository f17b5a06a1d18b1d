import type { ImageCause } from '../base/problem.ts';
import { clip } from '../base/text.ts';

export interface PullError {
  /** `throttled` is the kubelet's own limit on pulls a second. */
  readonly cause: ImageCause | 'throttled' | 'helper-failed';
  readonly detail: string;
}

export const DISK_FULL =
  /no space left on device|disk quota exceeded|DiskPressure|low on resource: (?:ephemeral-storage|nodefs|imagefs|inodes)/i;

/** A runtime's own store is out of step, as when garbage collection overtakes a pull. Its "not found" is no registry's. */
export const STORE_FAULT =
  /(?:parent|extraction) snapshot |content digest|\blease |failed to (?:extract|commit|get image)|error unpacking|image not known|no such image/i;

/** Trying again will not get past these. */
const MISCONFIGURED =
  /x509: |no such host|HTTP response to HTTPS client|schema ?1 |source image rejected|signature validation/i;

/**
 * The first that matches decides. A kubelet joins the errors of all the credentials that it tried, so one that may
 * pass comes before one that will not.
 */
const SIGNS: readonly (readonly [RegExp, PullError['cause']])[] = [
  [/pull QPS exceeded/i, 'throttled'],
  [DISK_FULL, 'disk-full'],
  [STORE_FAULT, 'registry-unavailable'],
  [/no match for platform|no matching manifest|no image found in (?:manifest list|image index)/i, 'wrong-platform'],
  [
    /\b(?:429|5\d\d) [A-Z]|toomanyrequests|too many requests|failed to do request|dial tcp|timeout|connection re(?:set|fused)|unexpected EOF/i,
    'registry-unavailable',
  ],
  [
    /code = NotFound|: not found|manifest unknown|name unknown|404 Not Found|invalid reference format|couldn't parse image/i,
    'image-not-found',
  ],
  [
    /\b40[13] [A-Z]|unauthorized|access denied|denied:|authorization failed|authentication required|no basic auth|insufficient_scope|invalid username/i,
    'image-denied',
  ],
];

/** Reads a container runtime's error. What is not known to be hopeless is waited for. */
export function diagnose(message: string): PullError {
  // An image may well be called "unauthorized" or "timeout".
  const words = message.replace(/\\?"[^"\s]*"|\S*\/\S*[^\s:]/g, '');
  const cause = SIGNS.find(([sign]) => sign.test(words))?.[1] ?? 'registry-unavailable';
  const detail = message.replace(
    /(?:Back-off pulling|Failed to pull|failed to pull and unpack) image "[^"]*": |ErrImagePull: |rpc error: code = \w+ desc = /g,
    '',
  );
  // A signed address is a credential.
  return { cause, detail: clip(detail.replace(/(https?:\/\/[^\s?"]*)\?[^\s"]*(?<!:)/g, '$1'), 500) };
}

export function isHopeless({ cause, detail }: PullError): boolean {
  return cause === 'registry-unavailable' ? MISCONFIGURED.test(detail) : cause !== 'throttled';
}

/** How many seconds a refusal of pods is given to pass. */
export function patienceWith(refusal: string): number {
  // An earlier puller's pods may still be ending, or the namespace be seconds old.
  if (/exceeded quota|service ?account/i.test(refusal)) return 6;
  const isAccident =
    /failed calling webhook|has been modified|status unknown|timeout|timed out|unavailable|too many requests/i;
  return isAccident.test(refusal) ? 30 : 0;
}

export function cureFor(refusal: string): string {
  if (/exceeded quota/.test(refusal)) {
    return "raise the ResourceQuota, lower the container's resources in pod-overrides, or use another namespace";
  }
  if (/must specify|(?:minimum|maximum) \S+ usage|limit to request ratio|must be less than or equal/.test(refusal)) {
    return 'set container.resources in pod-overrides to what the LimitRange or ResourceQuota demands';
  }
  if (/PodSecurity|security context constraint/.test(refusal)) {
    return "change container.securityContext in pod-overrides, or the chart's prePuller.containerSecurityContext";
  }
  return 'give the pods what the server asks for with pod-overrides, or use another namespace';
}
