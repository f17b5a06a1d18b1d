// Builds the ServiceAccount, roles and bindings that a mode needs.
import { FIELD_MANAGER, MANAGED_BY_LABEL, RESOURCES, type Resource } from '../cluster/resources.ts';
import { sortedSet } from '../collections.ts';
import type { ClaimName } from '../sources/device-claims.ts';

/** What a mode does in one namespace. */
export interface RbacOptions {
  readonly mode: 'pull' | 'plan' | 'status' | 'continuous' | 'remove';
  readonly namespace: string;
  readonly serviceAccount: string;
  readonly configMaps: readonly string[];
  /** False if the ConfigMap is the default one, so that mode remove has to look for the record. */
  readonly isConfigMapNamed: boolean;
  /** The pull secrets and ServiceAccounts of the namespace's pods. */
  readonly secrets: readonly string[];
  readonly accounts: readonly string[];
  /** Whether pull secrets are made from those in the sources. */
  readonly copiesSecrets: boolean;
  /** Whether a mode that only reads asks a registry, and so reads pull secrets. */
  readonly resolvesDigests: boolean;
  readonly priorityClass: string | undefined;
  readonly runtimeClasses: readonly string[];
  /** Whether a pod asks for devices, and the claims that the sources do not define. */
  readonly usesDevices: boolean;
  readonly claims: readonly ClaimName[];
  readonly waitsForJobs: boolean;
  readonly createsNamespace: boolean;
  /** No Role can be applied to a namespace that does not exist. */
  readonly isMissing?: boolean | undefined;
  /** The same for each other namespace that pullers may run in. */
  readonly guests?: readonly RbacOptions[] | undefined;
}

interface Rule {
  readonly apiGroups: string[];
  readonly resources: [Resource];
  readonly resourceNames?: readonly string[];
  readonly verbs: string[];
}

function rule(resource: Resource, verbs: string, resourceNames?: readonly string[]): Rule[] {
  const apiGroups = [RESOURCES[resource].apiVersion.replace(/\/?v1$/, '')];
  return resourceNames?.length === 0
    ? []
    : [{ apiGroups, resources: [resource], resourceNames, verbs: verbs.split(' ') }];
}

function when(condition: unknown, ...rules: Rule[][]): Rule[] {
  return condition ? rules.flat() : [];
}

/** To tell a namespace that does not exist yet, and to find pullers in those that the sources no longer name. */
function rulesAcrossNamespaces({ mode, guests }: RbacOptions): Rule[] {
  const namespaces = guests?.map(({ namespace }) => namespace) ?? [];
  return [
    ...when(mode === 'pull' || mode === 'continuous', rule('namespaces', 'get', namespaces)),
    ...when(guests && (mode === 'continuous' || mode === 'remove'), rule('daemonsets', 'list')),
  ];
}

function rulesFor(options: RbacOptions): Rule[] {
  const { mode, namespace, configMaps, copiesSecrets, resolvesDigests, priorityClass } = options;
  if (mode === 'remove') {
    return [
      ...when(
        configMaps.length,
        options.isConfigMapNamed
          ? rule('configmaps', 'get patch delete', configMaps)
          : rule('configmaps', 'list patch delete'),
      ),
      ...(['daemonsets', 'pods', 'jobs'] as const).flatMap((resource) => rule(resource, 'list delete')),
      ...when(copiesSecrets, rule('secrets', 'delete')),
    ];
  }
  const logins = [...rule('secrets', 'get', options.secrets), ...rule('serviceaccounts', 'get', options.accounts)];
  const claimed = (resource: ClaimName['resource']) =>
    rule(resource, 'get', sortedSet(options.claims.flatMap((one) => (one.resource === resource ? one.name : []))));
  const devices = when(
    options.usesDevices,
    rule('deviceclasses', 'list'),
    rule('resourceslices', 'list'),
    claimed('resourceclaims'),
    claimed('resourceclaimtemplates'),
  );
  if (mode === 'plan' || mode === 'status') {
    return [
      ...rule('configmaps', 'get', configMaps),
      ...when(resolvesDigests, logins),
      ...when(mode === 'status', rule('daemonsets', 'list'), rule('pods', 'list'), rule('events', 'list')),
      ...rule('nodes', 'list'),
      ...devices,
      ...rule('runtimeclasses', 'get', options.runtimeClasses),
    ];
  }
  const isPull = mode === 'pull';
  const jobVerbs = [isPull && 'create get delete', options.waitsForJobs && 'list watch'].filter(Boolean);
  return [
    ...when(isPull, rule('configmaps', 'get create patch', configMaps)),
    ...rule('daemonsets', 'create list watch patch delete'),
    // Pods are created only as a dry run, which RBAC cannot tell from a real one.
    ...rule('pods', isPull ? 'create list watch patch delete' : 'create list watch delete'),
    ...rule('events', 'list watch'),
    ...rule('resourcequotas', 'list'),
    ...rule('priorityclasses', 'list'),
    ...when(jobVerbs.length, rule('jobs', jobVerbs.join(' '))),
    ...when(copiesSecrets, rule('secrets', isPull ? 'create delete' : 'create patch delete')),
    ...logins,
    ...rule('nodes', 'list watch'),
    ...devices,
    ...rule('runtimeclasses', 'get', options.runtimeClasses),
    ...rule('priorityclasses', 'get', priorityClass ? [priorityClass] : []),
    ...when(options.createsNamespace, rule('namespaces', 'get', [namespace]), rule('namespaces', 'create')),
  ];
}

/** A ServiceAccount, and the least that it must be granted. */
export function rbacObjects(options: RbacOptions): object[] {
  const { mode, namespace, serviceAccount: account } = options;
  const labels = { [MANAGED_BY_LABEL]: FIELD_MANAGER };
  const { guests = [] } = options;
  const name = mode === 'pull' ? account : `${account}-${mode}`;
  const grant = (kind: string, metadata: { name: string; namespace?: string }, rules: readonly Rule[]) => {
    const apiGroup = 'rbac.authorization.k8s.io';
    const head = { apiVersion: `${apiGroup}/v1`, kind, metadata: { ...metadata, labels } };
    const binding = {
      ...head,
      kind: `${kind}Binding`,
      roleRef: { apiGroup, kind, name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
    };
    return rules.length > 0 ? [{ ...head, rules }, binding] : [];
  };
  const isClusterScoped = ({ resources }: Rule) => RESOURCES[resources[0]].isClusterScoped;
  const namespaced = (own: RbacOptions) => rulesFor(own).filter((one) => !isClusterScoped(one));
  const clusterScoped = [options, ...guests].flatMap(rulesFor).filter(isClusterScoped);
  const distinct = new Map(clusterScoped.map((one) => [JSON.stringify(one), one]));
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: account, namespace, labels } },
    ...grant('Role', { name, namespace }, namespaced(options)),
    ...guests
      .filter(({ isMissing }) => !isMissing)
      .flatMap((guest) =>
        grant('Role', { name: `${name}-${namespace}`, namespace: guest.namespace }, namespaced(guest)),
      ),
    ...grant('ClusterRole', { name: `${name}-${namespace}` }, [
      ...distinct.values(),
      ...rulesAcrossNamespaces(options),
    ]),
  ];
}
