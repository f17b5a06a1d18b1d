// Turns what Helm or Kustomize printed into a rendering's objects.
import type { TemplateResult } from '../../helm/template.ts';
import type { TemplateRequest } from '../../helm/template-request.ts';
import { checkNumericTags } from '../../helm/values.ts';
import { asMap } from '../../yaml/fields.ts';
import { CRD_KIND } from '../charts/apis.ts';
import { imageWords } from '../charts/for-cluster.ts';
import type { Manifest } from '../extraction.ts';
import { parseObjects } from '../objects.ts';
import type { RenderOutput } from './renderer.ts';

/** Kinds that bear on no image. Helm has checked its output, so they need not even be parsed. */
export const UNPARSED_KINDS: ReadonlySet<string> = new Set([
  '/PersistentVolumeClaim',
  '/Service',
  'apiextensions.k8s.io/CustomResourceDefinition',
  'networking.k8s.io/Ingress',
  'networking.k8s.io/NetworkPolicy',
  'policy/PodDisruptionBudget',
  'rbac.authorization.k8s.io/ClusterRole',
  'rbac.authorization.k8s.io/ClusterRoleBinding',
  'rbac.authorization.k8s.io/Role',
  'rbac.authorization.k8s.io/RoleBinding',
]);

/** A CustomResourceDefinition is given with its text alone, which is all that is needed of it. */
function* objectsIn(text: string, name: string): Generator<Manifest> {
  const definitions: string[] = [];
  yield* parseObjects(text, name, (document) => {
    const apiVersion = /^apiVersion: (?:([\w.-]+)\/)?v\w+$/m.exec(document);
    const kind = /^kind: (\w+)$/m.exec(document)?.[1];
    const isUnparsed = apiVersion !== null && UNPARSED_KINDS.has(`${apiVersion[1] ?? ''}/${kind}`);
    if (isUnparsed && kind === CRD_KIND) definitions.push(document);
    return isUnparsed;
  });
  const unparsed = { group: 'apiextensions.k8s.io', kind: CRD_KIND, name: '', namespace: undefined, body: {} };
  for (const source of definitions) yield { ...unparsed, source, locate: () => name };
}

const PLACING_FIELD = /^(?:nodeSelector|nodeName|affinity|tolerations|runtimeClassName|resources)$/;

function placingFields(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => (PLACING_FIELD.test(key) ? [item] : placingFields(item)));
}

/** Adds the objects that only an upgrade has, or has with other images or nodes. Random values differ in every rendering. */
function* withUpgrade(text: string, upgradeText: string, name: string): Generator<Manifest> {
  const keyOf = (one: Manifest) =>
    JSON.stringify([one.kind, one.namespace, one.name, imageWords(one.source), placingFields(one.body)]);
  const first = [...objectsIn(text, name)];
  const keys = new Set(first.map(keyOf));
  yield* first;
  for (const object of objectsIn(upgradeText, name)) if (!keys.has(keyOf(object))) yield object;
}

/**
 * A pull secret that is still encrypted, or lacks a variable, is whole only in the cluster. Without the rendering's own
 * copy, the puller uses that one.
 */
function isUnfinishedPullSecret({ kind, body }: Manifest): boolean {
  if (kind !== 'Secret' || !/^(?:kubernetes\.io\/docker|ENC\[)/.test(String(body.type))) return false;
  const encoded = Object.values(asMap(body.data)).map(String);
  const decoded = encoded.map((text) => Buffer.from(text, 'base64').toString());
  const texts = [...encoded, ...decoded, ...Object.values(asMap(body.stringData)).map(String)];
  return texts.some((text) => /ENC\[AES|\$\{\w+\}/.test(text));
}

export function* withoutUnfinishedPullSecrets<T extends Manifest>(objects: Iterable<T>): Generator<T> {
  for (const object of objects) if (!isUnfinishedPullSecret(object)) yield object;
}

export function withoutHelmHook(object: Manifest): Manifest {
  const metadata = asMap(object.body.metadata);
  const { 'helm.sh/hook': _, ...annotations } = asMap(metadata.annotations);
  return { ...object, body: { ...object.body, metadata: { ...metadata, annotations } } };
}

/** The objects in what Kustomize, or a chart of a repository, gave. */
export function builtObjects(text: string, name: string): Generator<Manifest> {
  return withoutUnfinishedPullSecrets(objectsIn(text, name));
}

export function chartOutput(
  { title, release }: Pick<TemplateRequest, 'title' | 'release'>,
  { text, upgradeText, numericTags }: TemplateResult,
): RenderOutput {
  const name = `the rendering of ${title}`;
  const isSynced = release.installer === 'flux' || release.installer === 'argo-cd';
  const objects = upgradeText ? withUpgrade(text, upgradeText, name) : objectsIn(text, name);
  return {
    objects: isSynced ? withoutUnfinishedPullSecrets(objects) : objects,
    namespace: release.namespace,
    release,
    checkNeeds(needs) {
      const images = needs.map((need) => need.image);
      checkNumericTags(numericTags, images);
    },
  };
}
