// Reads the report that from-plan names. Whoever wrote it is not trusted, so each field is checked and built anew.
import { badInput } from '../errors.ts';
import { quote } from '../format.ts';
import type { Release } from '../helm/template-request.ts';
import { decode, readInput } from '../io/files.ts';
import { confinePath } from '../io/paths.ts';
import { LIMITS } from '../limits.ts';
import type { PlanDiff } from '../plan/diff.ts';
import type { Need, ObjectName, WorkloadPod } from '../plan/need.ts';
import { isLabelKey, isObjectName, type Placement } from '../plan/placement.ts';
import type { ChartHook, PullerDefaults } from '../sources/extraction.ts';
import { placementOf } from '../sources/pod.ts';
import { workloadPod } from '../sources/workload-pod.ts';
import { type Fields, getPath, isMap, tryParseJson } from '../yaml/fields.ts';
import type { PlanSources } from './save.ts';

export interface LoadedPlan extends PlanSources {
  readonly needs: readonly Need[];
  /** Set if it was made with base. */
  readonly diff: PlanDiff | undefined;
}

const FIX = 'give the file that mode plan writes with report, as it is';
const INSTALLERS: readonly Release['installer'][] = ['helm', 'k3s', 'flux', 'argo-cd', 'kustomize'];

/** A chart's settings for its puller would be overrides of ours. */
const NO_DEFAULTS: PullerDefaults = {
  from: 'from-plan',
  labels: {},
  annotations: {},
  resources: {},
  securityContext: {},
  priorityClass: undefined,
  schedulingWait: undefined,
};

/** A value of the file, with its place for an error. */
class Field {
  constructor(
    private readonly value: unknown,
    private readonly file: string,
    private readonly path = '',
  ) {}

  get where(): string {
    return `${this.path.slice(1)} of ${this.file}`;
  }

  at(key: string): Field {
    return new Field(getPath(this.map(), key), this.file, `${this.path}.${key}`);
  }

  optional<T>(read: (field: Field) => T): T | undefined {
    return this.value === undefined || this.value === null ? undefined : read(this);
  }

  map(): Fields {
    return isMap(this.value) ? this.value : this.refuse();
  }

  list<T>(read: (item: Field) => T): T[] {
    const items: unknown[] = Array.isArray(this.value) ? this.value : this.refuse();
    return items.map((item, index) => read(new Field(item, this.file, `${this.path}[${index}]`)));
  }

  text(isValid: (text: string) => boolean = Boolean): string {
    return typeof this.value === 'string' && isValid(this.value) ? this.value : this.refuse();
  }

  flag(): boolean {
    return typeof this.value === 'boolean' ? this.value : this.refuse();
  }

  number(): number {
    return typeof this.value === 'number' && this.value >= 0 ? this.value : this.refuse();
  }

  get isHidden(): boolean {
    return String(JSON.stringify(this.value)).includes('***');
  }

  refuse(): never {
    throw this.isHidden
      ? badInput(
          `from-plan: ${this.where} came from a Secret, so the plan does not hold it`,
          'keep that value in a ConfigMap, or run from the sources',
        )
      : badInput(`from-plan: ${this.where} is not as mode plan writes it`, FIX);
  }
}

function isNamespace(text: string): boolean {
  return /^[a-z0-9][a-z0-9-]{0,62}$/.test(text);
}

function namespaceIn(field: Field): string | undefined {
  return field.at('namespace').optional((one) => one.text(isNamespace));
}

/** A name that is no object's, such as a hub's `{username}`, is passed on as from the sources. */
function objectName(field: Field): ObjectName {
  const name = field.at('name').text((text) => !/^\.*$|\/|\*\*\*/.test(text));
  return { name, namespace: namespaceIn(field) };
}

function releaseIn(holder: Field): Release | undefined {
  return holder.at('release').optional((field) => ({
    name: field.at('name').text(isObjectName),
    namespace: field.at('namespace').text(isNamespace),
    installer: INSTALLERS.find((one) => one === field.at('installer').text()) ?? field.refuse(),
  }));
}

function readPod(field: Field): WorkloadPod {
  const metadata = { labels: field.at('labels').map(), annotations: field.at('annotations').map() };
  const owner = { name: field.at('name').text(() => true), namespace: namespaceIn(field) };
  return workloadPod(owner, { ...field.at('spec').map(), metadata });
}

function readPlacement(field: Field): Placement {
  const { nodeSelector, nodeSelectorTerms, tolerations, runtimeClass: runtimeClassName } = field.map();
  if (field.isHidden) field.refuse();
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  return {
    ...placementOf({ nodeSelector, affinity, tolerations, runtimeClassName }, () => field.where),
    resources: field.at('resources').list((one) => one.text(isLabelKey)),
  };
}

function readNeed(field: Field, pods: readonly WorkloadPod[], placements: readonly Placement[]): Need {
  const itemOf = <T>(items: readonly T[], index: Field) => items[index.number()] ?? index.refuse();
  const requestsOf = (claim: Field) => claim.list((request) => request.list((name) => name.text(isObjectName)));
  return {
    image: field.at('image').text((text) => !text.includes('***')),
    policy: field.at('policy').optional((one) => one.text()),
    placement: itemOf(placements, field.at('placement')),
    secrets: field.at('secrets').list(objectName),
    account: field.at('account').optional(objectName),
    pod: field.at('pod').optional((index) => itemOf(pods, index)),
    pods: field.at('pods').optional((count) => count.number()),
    claims: field
      .at('claims')
      .optional((all) => Object.fromEntries(Object.keys(all.map()).map((key) => [key, requestsOf(all.at(key))]))),
    from: field.at('from').text(),
  };
}

function readHook(field: Field): ChartHook {
  return {
    configMap: field.at('configMap').text(isObjectName),
    namespace: namespaceIn(field),
    release: releaseIn(field),
    checksum: field.at('checksum').text((text) => /^[0-9a-f]{64}$/.test(text)),
    isEnabled: field.at('isEnabled').flag(),
    pullOnlyOnChanges: field.at('pullOnlyOnChanges').flag(),
    defaults: NO_DEFAULTS,
  };
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > LIMITS.depth || Object.values(value).some((item) => isTooDeep(item, depth + 1));
}

function whyNoPlan(report: unknown): string | undefined {
  const result = getPath(report, 'result');
  if (getPath(report, 'format') !== 1 || typeof result !== 'string' || isTooDeep(report))
    return 'is no JSON report of kube-prepull';
  if (result === 'failed') return 'is the report of a run that failed or did not finish';
  if (result !== 'planned') return 'is the report of another mode than plan';
  return getPath(report, 'saved') ? undefined : 'has no saved plan, as mode rbac or an older release wrote it';
}

export async function loadPlan(path: string, signal: AbortSignal): Promise<LoadedPlan> {
  const file = path === '-' ? 'standard input' : quote(path);
  if (!/^-$|^\/(?:dev|proc)\//.test(path)) confinePath('from-plan', path);
  const parsed = tryParseJson(decode(await readInput(path, 'from-plan', signal)));
  const why = whyNoPlan(parsed);
  if (why) throw badInput(`from-plan: ${file} ${why}`, FIX);
  const report = new Field(parsed, file);
  const saved = report.at('saved');
  const [pods, placements] = [saved.at('pods').list(readPod), saved.at('placements').list(readPlacement)];
  const refs = (field: Field) => field.list((ref) => ref.text());
  return {
    needs: saved.at('needs').list((need) => readNeed(need, pods, placements)),
    hooks: saved.at('hooks').list(readHook),
    releaseConfigMaps: saved
      .at('releaseConfigMaps')
      .list((one) => (one.isHidden ? [] : { ...objectName(one), release: releaseIn(one) }))
      .flat(),
    isNarrowed: saved.at('isNarrowed').flag(),
    diff: report.at('diff').optional((diff) => ({
      added: refs(diff.at('added')),
      removed: refs(diff.at('removed')),
      moved: refs(diff.at('moved')),
    })),
  };
}
