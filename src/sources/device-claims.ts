// Finds the DeviceClasses that a pod's resourceClaims ask for, where the sources define the claims.
import type { DeviceRequests, Need, WorkloadPod } from '../plan/need.ts';
import { asList, asString, getPath } from '../yaml/fields.ts';
import { nearest } from './nearest.ts';
import type { ObjectContext } from './rendering.ts';

const CLAIM = { group: 'resource.k8s.io', kind: 'ResourceClaim' };
const TEMPLATE = { group: 'resource.k8s.io', kind: 'ResourceClaimTemplate' };
export const CLAIM_LOOKUPS = [CLAIM, TEMPLATE];

export interface ClaimName {
  readonly resource: 'resourceclaims' | 'resourceclaimtemplates';
  readonly name: string;
}

export function claimKey({ resource, name }: ClaimName): string {
  return `${resource}/${name}`;
}

export function claimsOf(pod: WorkloadPod | undefined): ClaimName[] {
  return asList(pod?.spec.resourceClaims).flatMap((entry): ClaimName[] => {
    const claim = asString(getPath(entry, 'resourceClaimName'));
    const template = asString(getPath(entry, 'resourceClaimTemplateName'));
    if (claim) return [{ resource: 'resourceclaims', name: claim }];
    return template ? [{ resource: 'resourceclaimtemplates', name: template }] : [];
  });
}

/** Of a ResourceClaim or its template. Before resource.k8s.io/v1beta2, a request had no `exactly`. */
export function deviceRequestsOf(claim: unknown): DeviceRequests {
  const spec = getPath(claim, 'spec', 'spec') ?? getPath(claim, 'spec');
  return asList(getPath(spec, 'devices', 'requests')).map((request) =>
    [request, getPath(request, 'exactly'), ...asList(getPath(request, 'firstAvailable'))].flatMap(
      (one) => asString(getPath(one, 'deviceClassName')) ?? [],
    ),
  );
}

export function resolveClaims<T extends Need>(needs: readonly T[], { allSources, rendering }: ObjectContext): T[] {
  return needs.map((need) => {
    const found = claimsOf(need.pod).flatMap((claim) => {
      const kind = claim.resource === 'resourceclaims' ? CLAIM : TEMPLATE;
      const object = nearest(allSources.getAll(kind, { name: claim.name, namespace: need.pod?.namespace }), rendering);
      return object ? [[claimKey(claim), deviceRequestsOf(object.body)] as const] : [];
    });
    return found.length > 0 ? { ...need, claims: Object.fromEntries(found) } : need;
  });
}
