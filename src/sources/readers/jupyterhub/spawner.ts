// Follows KubeSpawner's settings from the chart's values through each profile and option.
import { compareStrings } from '../../../collections.ts';
import { badInput } from '../../../errors.ts';
import { quote } from '../../../format.ts';
import { LIMITS } from '../../../limits.ts';
import { asList, asMap, asString, deepMerge, type Fields, getPath, isMap } from '../../../yaml/fields.ts';
import { imageText, secretNames } from '../../pod.ts';
import { isUnset } from '../pod-specs.ts';

/** The KubeSpawner traits that decide a user pod's images and nodes, and where each was last set. */
export interface Spawner {
  readonly traits: Fields;
  readonly from: Readonly<Record<string, string>>;
}

const TRAITS = new Set([
  'image',
  'image_pull_policy',
  'image_pull_secrets',
  'service_account',
  'init_containers',
  'extra_containers',
  'volumes',
  'node_selector',
  'node_affinity_required',
  'tolerations',
  'extra_resource_limits',
  'extra_resource_guarantees',
  'extra_pod_config',
  'extra_container_config',
  'extra_labels',
  'extra_annotations',
]);

/** The older names that KubeSpawner still takes. */
const RENAMED_TRAITS = new Map([
  ['image_spec', 'image'],
  ['singleuser_image_spec', 'image'],
  ...[
    'image_pull_policy',
    'image_pull_secrets',
    'service_account',
    'node_selector',
    'init_containers',
    'extra_containers',
    'extra_pod_config',
    'extra_container_config',
  ].map((trait) => [`singleuser_${trait}`, trait] as const),
]);

const USER_NODES = { matchExpressions: [{ key: 'hub.jupyter.org/node-purpose', operator: 'In', values: ['user'] }] };

/** KubeSpawner takes many of its lists as maps too, whose values it reads in the order of their keys. */
export function listOrMapValues(value: unknown): readonly unknown[] {
  if (!isMap(value)) return asList(value);
  return Object.entries(value)
    .sort(([a], [b]) => compareStrings(a, b))
    .map(([, item]) => item);
}

function networkTools(values: Fields): Fields | undefined {
  const { enabled, blockWithIptables } = asMap(getPath(values, 'singleuser', 'cloudMetadata'));
  const image = asMap(getPath(values, 'singleuser', 'networkTools', 'image'));
  const blocks = enabled === undefined ? blockWithIptables : !enabled;
  return blocks ? { image, imagePullPolicy: image.pullPolicy, origin: 'singleuser.networkTools.image' } : undefined;
}

/** The spawner as the chart's jupyterhub_config.py sets it up from the `singleuser` and `scheduling` values. */
export function chartSpawner(values: Fields, pullSecretName: string): Spawner {
  const user = asMap(values.singleuser);
  const userPods = getPath(values, 'scheduling', 'userPods');
  const injected =
    getPath(values, 'imagePullSecret', 'create') && getPath(values, 'imagePullSecret', 'automaticReferenceInjection');
  const volumes = getPath(user, 'storage', 'extraVolumes');
  const traits = {
    image: imageText(user.image, () => 'singleuser.image'),
    image_pull_policy: getPath(user, 'image', 'pullPolicy'),
    image_pull_secrets: [
      ...(injected ? [pullSecretName] : []),
      ...secretNames(values.imagePullSecrets),
      ...secretNames(getPath(user, 'image', 'pullSecrets')),
    ],
    service_account: user.serviceAccountName,
    init_containers: [...listOrMapValues(user.initContainers), ...[networkTools(values)].filter(isMap)],
    extra_containers: user.extraContainers,
    volumes: isMap(volumes) ? volumes : Object.fromEntries(asList(volumes).map((one) => [getPath(one, 'name'), one])),
    node_selector: asMap(user.nodeSelector),
    node_affinity_required: [
      ...listOrMapValues(getPath(user, 'extraNodeAffinity', 'required')),
      ...(getPath(userPods, 'nodeAffinity', 'matchNodePurpose') === 'require' ? [USER_NODES] : []),
    ],
    tolerations: [...listOrMapValues(getPath(userPods, 'tolerations')), ...listOrMapValues(user.extraTolerations)],
    extra_resource_limits: asMap(getPath(user, 'extraResource', 'limits')),
    extra_resource_guarantees: asMap(getPath(user, 'extraResource', 'guarantees')),
    extra_pod_config: asMap(user.extraPodConfig),
    extra_container_config: {},
    extra_labels: asMap(user.extraLabels),
    extra_annotations: asMap(user.extraAnnotations),
  };
  const from = {
    image: 'singleuser.image',
    init_containers: 'singleuser.initContainers',
    extra_containers: 'singleuser.extraContainers',
    volumes: 'singleuser.storage.extraVolumes',
    extra_pod_config: 'singleuser.extraPodConfig',
  };
  return { traits, from };
}

/** As KubeSpawner's `_apply_overrides`: a map merges into a map, and anything else replaces. */
export function applyOverrides(spawner: Spawner, overrides: unknown, from: string, combine = deepMerge): Spawner {
  const changes = Object.entries(asMap(overrides))
    .map(([name, value]) => [RENAMED_TRAITS.get(name) ?? name, value] as const)
    .filter(([trait]) => TRAITS.has(trait));
  if (changes.length === 0) return spawner;
  const merged = changes.map(([trait, value]) => {
    const current = spawner.traits[trait];
    return [trait, isMap(value) && isMap(current) && trait !== 'image' ? combine(current, value) : value];
  });
  return {
    traits: { ...spawner.traits, ...Object.fromEntries(merged) },
    from: { ...spawner.from, ...Object.fromEntries(changes.map(([trait]) => [trait, from])) },
  };
}

/** In `hub.config`, KubeSpawner ignores an older name if the present one is set, there or by the chart. */
function withHubConfig(spawner: Spawner, values: Fields, part: 'applied' | 'ignored'): Spawner {
  const config = asMap(getPath(values, 'hub', 'config', 'KubeSpawner'));
  const partOf = (name: string) => {
    const present = RENAMED_TRAITS.get(name);
    return present && (present in config || !isUnset(spawner.traits[present])) ? 'ignored' : 'applied';
  };
  const traits = Object.fromEntries(Object.entries(config).filter(([name]) => partOf(name) === part));
  return applyOverrides(spawner, traits, 'hub.config.KubeSpawner', (_, value) => value);
}

/** The spawner before any profile: `hub.config.KubeSpawner` is read last, and replaces whole traits. */
export function applyHubConfig(spawner: Spawner, values: Fields): Spawner {
  return withHubConfig(spawner, values, 'applied');
}

/** The spawner that the ignored older names would give, so that their images can be named. */
export function ignoredHubConfig(spawner: Spawner, values: Fields): Spawner {
  return withHubConfig(spawner, values, 'ignored');
}

export interface Override {
  readonly overrides: unknown;
  readonly from: string;
  readonly isDefault: boolean;
}

export interface Profile extends Override {
  /** For each option, its choices. */
  readonly options: readonly (readonly Override[])[];
}

export function profilesOf(values: Fields): Profile[] {
  const direct = getPath(values, 'hub', 'config', 'KubeSpawner', 'profile_list');
  const path = direct ? 'hub.config.KubeSpawner.profile_list' : 'singleuser.profileList';
  return asList(direct ?? getPath(values, 'singleuser', 'profileList')).map((profile, index) => {
    const name = asString(getPath(profile, 'display_name'));
    const from = `${path}[${index}]${name ? ` ${quote(name)}` : ''}`;
    const options = Object.entries(asMap(getPath(profile, 'profile_options'))).map(([option, spec]) => {
      const choices = Object.entries(asMap(getPath(spec, 'choices')));
      if (getPath(spec, 'unlisted_choice', 'enabled')) choices.push(['(unlisted)', getPath(spec, 'unlisted_choice')]);
      return choices.map(([key, choice]) => ({
        overrides: getPath(choice, 'kubespawner_override'),
        from: `${from} ${option}=${key}`,
        isDefault: getPath(choice, 'default') === true,
      }));
    });
    return {
      from,
      isDefault: getPath(profile, 'default') === true,
      overrides: getPath(profile, 'kubespawner_override'),
      options: options.filter((all) => all.length > 0),
    };
  });
}

/** Every different spawner that a profile's options lead to. Choices that change none of the traits count once. */
function combinations(base: Spawner, profile: Profile, maxCount: number): Spawner[] {
  let spawners = [applyOverrides(base, profile.overrides, profile.from)];
  for (const choices of profile.options) {
    const distinct = new Map<string, Spawner>();
    for (const spawner of spawners) {
      for (const choice of choices) {
        const next = applyOverrides(spawner, choice.overrides, choice.from);
        const key = JSON.stringify(next.traits);
        if (!distinct.has(key)) distinct.set(key, next);
      }
      if (distinct.size > maxCount) {
        throw badInput(
          `at ${profile.from}, the hub is past the limit of ${LIMITS.profileCombinations} combinations of images and nodes`,
          'set placement to hook',
        );
      }
    }
    spawners = [...distinct.values()];
  }
  return spawners;
}

/** The spawner of every pod that a user could ask for. */
export function allSpawners(base: Spawner, profiles: readonly Profile[]): Spawner[] {
  const all: Spawner[] = [];
  for (const profile of profiles) all.push(...combinations(base, profile, LIMITS.profileCombinations - all.length));
  return profiles.length > 0 ? all : [base];
}

/** The spawner of a user who changes nothing on the form. */
export function defaultSpawner(base: Spawner, profiles: readonly Profile[]): Spawner {
  const chosen = <T extends Override>(all: readonly T[]) =>
    [...all.filter(({ isDefault }) => isDefault), ...all].slice(0, 1);
  return chosen(profiles)
    .flatMap((profile) => [profile, ...profile.options.flatMap(chosen)])
    .reduce((spawner, { overrides, from }) => applyOverrides(spawner, overrides, from), base);
}
