// Chooses who pulls each need: a kubelet lets a pod use an image only if it was pulled as that pod would pull it.

import pMap from 'p-map';
import { namesToAskBy } from '../admission/rewrites.ts';
import { CLUSTER_SCOPE, type Cluster } from '../cluster/cluster.ts';
import { ignoreForbidden } from '../cluster/errors.ts';
import { ensureNamespace } from '../cluster/namespaces.ts';
import { groupBy, memoised, unique } from '../collections.ts';
import type { RunContext } from '../context.ts';
import { Failure } from '../errors.ts';
import { formatList } from '../format.ts';
import type { Identity } from '../plan/plan.ts';
import type { SelectedNeed } from '../plan/select.ts';
import { type Access, accessTo } from './access.ts';
import { accountNameOf, type Credentials, DEFAULT_ACCOUNT, namespaceOf } from './credentials.ts';
import { readRuntimes, runtimeClassOf } from './runtimes.ts';

export interface IdentityOptions {
  /** The run's own. */
  readonly namespace: string;
  readonly needs: readonly SelectedNeed[];
  readonly credentials: Credentials;
  /** The other namespaces that may be used. One that has a hub has its `defaults`. */
  readonly guests: readonly { readonly namespace: string; readonly defaults: object | undefined }[];
  /** `workload-namespaces: true`: a namespace that cannot be used is an error, and a hub's is always used. */
  readonly isRequired: boolean;
  readonly createsNamespaces: boolean;
}

export interface Choice {
  readonly need: SelectedNeed;
  /** The image is pulled once as each of these. */
  readonly identities: readonly Identity[];
  /** If a registry refuses all of these, it refuses the pod. None where that cannot be told. */
  readonly likeItsPod: readonly Identity[];
}

/** What earlier attempts have met. */
export interface Setbacks {
  /** These images are tried as their pod, from the run's namespace, and with all the pull secrets there. */
  readonly denied: readonly string[];
  /** Some namespace would not run a puller. */
  readonly isRejected?: boolean;
  /** The helper has no pod whose credentials it could use, so the pullers pool theirs. */
  readonly isHelperDenied?: boolean;
}

interface Candidates {
  readonly need: SelectedNeed;
  /** Exactly the pod's. */
  readonly own: Identity;
  /** The nearest that the run's own namespace can give. */
  readonly atHome: Identity;
  /** Whether the pod has credentials that `atHome` lacks, or the reverse, or admission would give `atHome` another image. */
  readonly differs: boolean;
  readonly accountMatters: boolean;
}

/** Each identity costs a pod on each node. Past this many, accounts without credentials share a pod. */
const MAX_IDENTITIES = 4;
const READS = { concurrency: 16 };

async function findCandidates(ctx: RunContext, cluster: Cluster, options: IdentityOptions): Promise<Candidates[]> {
  const { credentials, namespace: home } = options;
  const { named } = credentials.options;
  const runtimes = readRuntimes(ctx, cluster, options.needs);
  const find = async (need: SelectedNeed): Promise<Candidates> => {
    const namespace = namespaceOf(need, home);
    const name = accountNameOf(need);
    const isHome = namespace === home;
    const isDefault = name === DEFAULT_ACCOUNT;
    // Admission gives a puller that lists no secret those of its namespace's default account, without our asking.
    const isLeftToAdmission = isHome && isDefault && named.length + need.secrets.length === 0;
    const [secrets, account, homeAccount, runtime] = await Promise.all([
      isLeftToAdmission ? [] : credentials.secretNames(ctx, cluster, need),
      isHome && isDefault ? undefined : credentials.account(ctx, cluster, { name, namespace }),
      isHome && isDefault ? undefined : credentials.account(ctx, cluster, { name: DEFAULT_ACCOUNT, namespace: home }),
      runtimes.then((known) => known.get(runtimeClassOf(need))),
    ]);
    const own = {
      namespace,
      account: account && !isDefault ? name : undefined,
      secrets: isHome ? unique([...secrets, ...named]).sort() : secrets,
      copies: credentials.renderedFor(need, { withNamed: isHome }),
      runtime,
    };
    const copies = credentials.renderedFor(need, { withNamed: true });
    const atHome = isHome ? own : { namespace: home, account: undefined, secrets: named.toSorted(), copies, runtime };
    const homeAddsSecrets = named.length === 0 && Boolean(homeAccount?.secrets.length);
    const accountMatters = account?.hasCredentials === true || (isHome && homeAddsSecrets);
    return { need, own, atHome, differs: secrets.length > 0 || accountMatters || homeAddsSecrets, accountMatters };
  };
  const guests = options.needs.filter((need) => need.pod && namespaceOf(need, home) !== home);
  const [candidates, askBy] = await Promise.all([
    pMap(options.needs, find, READS),
    namesToAskBy(ctx, cluster, options.guests.length > 0 ? guests : [], home),
  ]);
  const isOutOfReach = ({ ref }: SelectedNeed) => askBy.has(ref) && !askBy.get(ref);
  return candidates.map((one) => (isOutOfReach(one.need) ? { ...one, differs: true } : one));
}

function missingNamespace(namespace: string, waiting: readonly Candidates[]): Failure {
  const images = formatList(unique(waiting.map(({ need }) => need.ref)));
  return new Failure({
    cause: 'bad-input',
    message: `the namespace ${namespace} does not exist yet, and ${images} must be pulled with its pull secrets`,
    from: unique(waiting.map(({ need }) => need.from)),
    fix: 'create it and its pull secrets first; if the sources hold those secrets, set create-namespace; or exclude the images',
  });
}

function warnOfSecretsOutOfReach(
  ctx: RunContext,
  { namespace: home }: IdentityOptions,
  stranded: readonly Candidates[],
  access: Access,
): void {
  // The sources' Secrets are copied, and `image-pull-secrets` is what the warning would advise.
  const lacking = stranded.filter(({ atHome }) => atHome.copies.length + atHome.secrets.length === 0);
  const secrets = unique(lacking.flatMap(({ own }) => own.secrets.map((name) => `${own.namespace}/${name}`)));
  const remedy = access === 'forbidden' ? 'grant what mode rbac prints' : 'create both first';
  const why = access === 'forbidden' ? 'where no puller can run' : 'that does not exist yet';
  for (const secret of secrets) {
    ctx.log.warn(
      `the pull secret ${secret} is in a namespace ${why}; ${remedy}, or copy it to ${home} and name it in image-pull-secrets`,
    );
  }
}

/** A need is pulled from its pod's namespace if its credentials are there, and else from the run's own. */
export async function chooseIdentities(
  ctx: RunContext,
  cluster: Cluster,
  options: IdentityOptions,
  { denied, isRejected, isHelperDenied }: Setbacks = { denied: [] },
): Promise<Choice[]> {
  const { isRequired } = options;
  const guests = new Map(options.guests.map((guest) => [guest.namespace, guest]));
  const access = memoised(async (namespace: string): Promise<Access> => {
    if (!guests.has(namespace)) return namespace === options.namespace ? 'allowed' : 'forbidden';
    if (!isRequired) return accessTo(ctx, cluster, namespace);
    // Someone who may not read namespaces may still work in one that exists.
    const found = await cluster.get(ctx, 'namespaces', CLUSTER_SCOPE, namespace).then(Boolean, ignoreForbidden);
    return found === false ? 'missing' : 'allowed';
  });

  const candidates = await findCandidates(ctx, cluster, options);
  const isWanted = ({ need, own, differs }: Candidates) =>
    differs || denied.includes(need.ref) || (isRequired && guests.get(own.namespace)?.defaults !== undefined);
  const usable = new Set([options.namespace]);
  const toCreate: string[] = [];
  const settle = async ([namespace, wanting]: [string, Candidates[]]) => {
    const found = await access(namespace);
    const withSecrets = wanting.filter(({ own }) => own.secrets.length > 0);
    if (found === 'allowed') usable.add(namespace);
    else if (isRequired && options.createsNamespaces) toCreate.push(namespace);
    else if (isRequired && withSecrets.length > 0) throw missingNamespace(namespace, withSecrets);
    else warnOfSecretsOutOfReach(ctx, options, withSecrets, found);
  };
  await pMap(
    groupBy(candidates.filter(isWanted), ({ own }) => own.namespace),
    settle,
    READS,
  );
  for (const namespace of toCreate) {
    await ensureNamespace(ctx, cluster, namespace);
    usable.add(namespace);
  }

  const firstChoice = (one: Candidates) => (isWanted(one) && usable.has(one.own.namespace) ? one.own : one.atHome);
  const isCrowded = unique(candidates.map((one) => JSON.stringify(firstChoice(one)))).length > MAX_IDENTITIES;
  const lenders = candidates.filter((one) => !isRequired || firstChoice(one) === one.atHome);
  const pool = {
    secrets: unique(lenders.flatMap(({ atHome }) => atHome.secrets)).sort(),
    copies: unique(lenders.flatMap(({ atHome }) => atHome.copies)),
  };
  const staysHome = !isRequired && (isRejected || isHelperDenied);
  return candidates.map((one) => {
    const { need, own, atHome, differs, accountMatters } = one;
    const pooled = { ...atHome, ...pool };
    const choice = (tried: Identity[], ...borrowed: Identity[]) => ({
      need,
      identities: [...groupBy([...tried, ...borrowed], (identity) => JSON.stringify(identity)).values()].map(
        ([identity]) => identity,
      ),
      likeItsPod: need.pod && (!differs || tried.some(({ namespace }) => namespace === own.namespace)) ? tried : [],
    });
    if (denied.includes(need.ref)) return choice([firstChoice(one), atHome], pooled);
    const first = staysHome ? atHome : firstChoice(one);
    if (isHelperDenied && first === atHome) return choice([], pooled);
    return choice([isCrowded && !accountMatters ? { ...first, account: undefined } : first]);
  });
}
