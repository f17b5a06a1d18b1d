import { dump } from 'js-yaml';
import { namespaceOffline } from '../cluster/connect.ts';
import { rbacObjects } from '../puller/permissions.ts';
import { isAsked } from '../resolve/resolver.ts';
import { readWanted } from './prepare.ts';
import type { Ending, Run } from './run.ts';

export async function rbac(run: Run): Promise<Ending> {
  const { settings } = run;
  const namespace = namespaceOffline(settings);
  const { needs, hubs, secrets, place } = await readWanted(run, namespace);
  const objects = rbacObjects(settings, namespace, {
    configMap: place.configMap,
    access: secrets.accessFor(needs.map((need) => need.ref)),
    resolves: needs.some((need) => isAsked(settings['resolve-digests'], need)),
    priorityClass: hubs[0]?.shape.priorityClass,
  });
  const documents = objects.map((object) => dump(object, { noRefs: true, skipInvalid: true, flowLevel: 3 }));
  run.log.print(documents.join('---\n').trimEnd().split('\n'));
  return { result: 'planned', reason: `the rules for mode ${settings['rbac-for']} in namespace ${namespace}` };
}
