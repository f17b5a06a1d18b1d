// Chooses the objects that a sync applies, of those that an Application's sources render.
import { asString, getPath } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import { withoutHelmHook } from '../chart.ts';

const SYNC_HOOKS = ['PreSync', 'Sync', 'PostSync'];
const OTHER_HOOKS = ['Skip', 'SyncFail', 'PreDelete', 'PostDelete'];
const HELM_SYNC_HOOK = /^(?:pre|post)-(?:install|upgrade)$/;

function hooksOf(object: Manifest, annotation: string): string[] | undefined {
  const text = asString(getPath(object.body, 'metadata', 'annotations', annotation));
  return text?.split(',').map((hook) => hook.trim());
}

/** Nothing for a hook that a successful sync does not run. Argo CD's own annotation overrules Helm's. */
function asSynced(object: Manifest): Manifest[] {
  const own = hooksOf(object, 'argocd.argoproj.io/hook');
  const helm = hooksOf(object, 'helm.sh/hook');
  const isHelmSyncHook = helm?.some((hook) => HELM_SYNC_HOOK.test(hook)) ?? false;
  if (own?.some((hook) => SYNC_HOOKS.includes(hook))) return [isHelmSyncHook ? object : withoutHelmHook(object)];
  if (own?.some((hook) => OTHER_HOOKS.includes(hook))) return [];
  return isHelmSyncHook || (!own && (!helm || helm.join() === 'crd-install')) ? [object] : [];
}

/** For each source, its objects. Of those with one kind, namespace and name, only the last counts. */
export function syncedObjects(sources: readonly Iterable<Manifest>[], namespace: string | undefined): Manifest[][] {
  const keyOf = (object: Manifest) =>
    getPath(object.body, 'metadata', 'name')
      ? [object.group, object.kind, object.namespace ?? namespace, object.name].join('/')
      : object;
  const lists = sources.map((objects) => [...objects]);
  const last = new Map(lists.flat().map((object) => [keyOf(object), object]));
  return lists.map((objects) => objects.filter((object) => last.get(keyOf(object)) === object).flatMap(asSynced));
}
