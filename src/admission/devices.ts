// Finds the nodes that offer a pod's devices through dynamic resource allocation, where no node's capacity shows them.
import pMap from 'p-map';
import { CLUSTER_SCOPE, type ClusterReader } from '../cluster/cluster.ts';
import { hasStatus, isForbidden } from '../cluster/errors.ts';
import type { ObjectTypes } from '../cluster/resources.ts';
import { groupBy, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { formatList } from '../format.ts';
import type { DeviceRequests, Need } from '../plan/need.ts';
import { type ClaimName, claimKey, claimsOf, deviceRequestsOf } from '../sources/device-claims.ts';
import { asList, asMap, getPath } from '../yaml/fields.ts';

type DeviceClass = ObjectTypes['deviceclasses'];
/** Why something cannot be told. */
type Unknown = string;

/** Kubernetes gives each DeviceClass an extended resource of this name. */
const CLASS_RESOURCE = 'deviceclass.resource.kubernetes.io/';
const READS = { concurrency: 8 };

/** The driver that a CEL expression insists on, whatever else it asks. */
export function driverIn(expression: string): string | undefined {
  let flat = expression.replace(/^\s*\(([^()]*)\)/, '$1');
  for (let last = ''; last !== flat; ) [last, flat] = [flat, flat.replace(/\([^()]*\)/g, '')];
  if (/\|\||\?/.test(flat)) return undefined;
  const drivers = flat.split('&&').map((part) => /^device\.driver\s*==\s*(["'])([\w.-]+)\1$/.exec(part.trim())?.[2]);
  return drivers.find(Boolean);
}

function classesInLimits({ pod }: Need): string[] {
  return [...asList(pod?.spec.initContainers), ...asList(pod?.spec.containers)]
    .flatMap((container) => Object.entries(asMap(getPath(container, 'resources', 'limits'))))
    .filter(([name, amount]) => name.startsWith(CLASS_RESOURCE) && Number(amount) > 0)
    .map(([name]) => name.slice(CLASS_RESOURCE.length));
}

export function mayUseDevices(need: Need): boolean {
  return need.placement.resources.length + claimsOf(need.pod).length + classesInLimits(need).length > 0;
}

/** Asks the cluster for each thing once. */
class Devices {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(
    private readonly ctx: RunContext,
    private readonly cluster: ClusterReader,
  ) {}

  classes(): Promise<DeviceClass[] | Unknown> {
    return this.once('classes', () => this.cluster.list(this.ctx, 'deviceclasses', CLUSTER_SCOPE, {}, (one) => one));
  }

  requests(claim: ClaimName, namespace: string): Promise<DeviceRequests | Unknown> {
    return this.once(`${namespace}/${claimKey(claim)}`, async () => {
      const found = await this.cluster.get(this.ctx, claim.resource, namespace, claim.name);
      return found ? deviceRequestsOf(found) : `${claimKey(claim)} is neither in the sources nor in the cluster`;
    });
  }

  async nodesOf(className: string): Promise<string[] | Unknown> {
    const classes = await this.classes();
    if (typeof classes === 'string') return classes;
    const found = classes.find(({ metadata }) => metadata?.name === className);
    if (!found) return `the cluster has no DeviceClass ${className}`;
    const driver = found.spec.selectors?.map(({ cel }) => driverIn(cel?.expression ?? '')).find(Boolean);
    if (!driver) return `the DeviceClass ${className} names no single driver`;
    return this.once(`driver ${driver}`, async () => {
      const selectors = { fieldSelector: `spec.driver=${driver}` };
      const nodes = await this.cluster.list(this.ctx, 'resourceslices', CLUSTER_SCOPE, selectors, ({ spec }) =>
        spec.perDeviceNodeSelection ? (spec.devices ?? []).map(({ nodeName }) => nodeName) : [spec.nodeName],
      );
      const names = nodes.flat();
      return names.every((name) => name !== undefined) ? names : `the devices of ${driver} are not tied to one node`;
    });
  }

  private once<T>(key: string, ask: () => Promise<T>): Promise<T | Unknown> {
    const explain = (error: unknown) => {
      if (isForbidden(error)) return `this account is ${error.message}`;
      if (hasStatus(error, 404)) return 'the cluster does not serve resource.k8s.io/v1';
      throw error;
    };
    if (!this.answers.has(key)) this.answers.set(key, ask().catch(explain));
    return this.answers.get(key) as Promise<T | Unknown>;
  }
}

/** A need that asks for no such device is returned as it is. `namespace` is that of the pods that name none. */
export async function placeByDevices(
  ctx: RunContext,
  cluster: ClusterReader,
  needs: readonly Need[],
  namespace: string,
): Promise<Need[]> {
  const devices = new Devices(ctx, cluster);
  const unknown: { from: string; reason: Unknown }[] = [];
  const place = async (need: Need): Promise<Need> => {
    if (!mayUseDevices(need)) return need;
    const { placement, pod, from } = need;
    const requests: (readonly string[])[] = classesInLimits(need).map((name) => [name]);
    for (const claim of claimsOf(pod)) {
      const found = need.claims?.[claimKey(claim)] ?? (await devices.requests(claim, pod?.namespace ?? namespace));
      if (typeof found === 'string') unknown.push({ from, reason: found });
      else requests.push(...found.filter((names) => names.length > 0));
    }
    const wanted = new Map(requests.map((names) => [CLASS_RESOURCE + names.join('|'), names]));
    // Where the classes cannot be read, an extended resource is taken to be a device plugin's.
    const classes = await devices.classes();
    for (const { metadata, spec } of typeof classes === 'string' ? [] : classes) {
      const resource = placement.resources.find((name) => name === spec.extendedResourceName);
      if (resource) wanted.set(resource, [...(wanted.get(resource) ?? []), metadata?.name ?? '']);
    }
    if (wanted.size === 0) return need;

    const offeredBy: Record<string, string[]> = {};
    for (const [resource, names] of wanted) {
      const nodes = await Promise.all(names.map((name) => devices.nodesOf(name)));
      const reason = nodes.find((one) => typeof one === 'string');
      if (reason) unknown.push({ from, reason });
      else offeredBy[resource] = unique(nodes.flat()).sort();
    }
    const resources = [...placement.resources.filter((name) => !wanted.has(name)), ...Object.keys(offeredBy)];
    return { ...need, placement: { ...placement, resources, offeredBy } };
  };
  const placed = await pMap(needs, place, READS);
  for (const [reason, same] of groupBy(unknown, (one) => one.reason)) {
    const users = formatList(unique(same.map(({ from }) => from)).sort());
    ctx.log.warn(`the images of ${users} also go to nodes that may lack their devices, as ${reason}`);
  }
  return placed;
}
