// Picks out the objects that need no search, as they run no pod, keep secrets, or show no sign of another image.
import type { Manifest } from '../extraction.ts';

/** Schemas, policies and Flux's image scans: they describe pods or images without running any. */
const DESCRIBES_PODS =
  /^(?:apiextensions|admissionregistration)\.k8s\.io$|(?:^|\.)(?:kyverno\.io|gatekeeper\.sh|fluxcd\.io)$/;

/** The settings of tools that run on a developer's machine. They look like objects, and no cluster is given them. */
const LOCAL_TOOLS = new Set(['kind.x-k8s.io', 'k3d.io', 'ctlptl.dev', 'skaffold']);

/**
 * Every probable image comes with one of these. The first captures the value of a plain `image` field. Each starts
 * with a fixed character, which lets V8 pass over the rest of a text three times as fast.
 */
const SIGN_OF_AN_IMAGE =
  /image"?: *["']?([^\s"',}]+)|image(?!Pull)|img|repo|@sha|\/[\w.-]+:\w|:(?:latest|\d+\.\d)(?<=[a-z]:[^:]+)/gi;
/** A longer text may be a List, which would be gone through again for each of its items. */
const MAX_PRECHECK_LENGTH = 20_000;

export function describesPods({ group }: Manifest): boolean {
  return DESCRIBES_PODS.test(group) || LOCAL_TOOLS.has(group);
}

/** Most objects have nothing like an image but those that were read, and their text tells that sooner than a search. */
function mayHoldMore({ source }: Manifest, known: ReadonlySet<string>): boolean {
  if (source === '' || source.length > MAX_PRECHECK_LENGTH) return true;
  SIGN_OF_AN_IMAGE.lastIndex = 0;
  for (let sign = SIGN_OF_AN_IMAGE.exec(source); sign; sign = SIGN_OF_AN_IMAGE.exec(source)) {
    if (sign[1] === undefined || !known.has(sign[1])) return true;
  }
  return false;
}

export function isWorthSearching(object: Manifest, known: ReadonlySet<string>): boolean {
  return mayHoldMore(object, known) && !describesPods(object) && !object.kind.endsWith('Secret');
}
