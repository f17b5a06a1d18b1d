// Works out which images a JupyterHub's users need, and on which nodes.
import { sortedSet } from '../../../collections.ts';
import type { LeftOut, Need } from '../../../plan/need.ts';
import { ANYWHERE, type Placement } from '../../../plan/placement.ts';
import { normaliseReference } from '../../../plan/reference.ts';
import { asMap, asString, type Fields, getPath } from '../../../yaml/fields.ts';
import type { SourceOptions } from '../../options.ts';
import { imageText, readTolerations, secretNames } from '../../pod.ts';
import {
  allSpawners,
  applyHubConfig,
  applyOverrides,
  chartSpawner,
  defaultSpawner,
  ignoredHubConfig,
  profilesOf,
  type Spawner,
} from './spawner.ts';
import { PER_USER_FIELD, type UserImage, userImages, userPlacement } from './user-pod.ts';

export interface HubValues {
  readonly values: Fields;
  readonly namespace: string | undefined;
  readonly pullSecretName: string;
  /** The images of the hook puller, if it was rendered. */
  readonly hookImages: readonly string[];
}

export interface HubNeeds {
  readonly needs: readonly Need[];
  readonly leftOut: readonly LeftOut[];
  /** What the chart's own pullers pull, and where. */
  readonly chart: { readonly images: readonly string[]; readonly placement: Placement };
}

/** Most users keep the default, however many choices there are. */
const USUAL_PODS = 10_000;
const HOOK_PULLER = "the chart's hook puller";

export function hubNeeds(
  { values, namespace, pullSecretName, hookImages }: HubValues,
  placementMode: SourceOptions['placement'],
): HubNeeds {
  const prePuller = asMap(values.prePuller);
  const chart = chartSpawner(values, pullSecretName);
  const base = applyHubConfig(chart, values);
  const profiles = profilesOf(values);
  const imagesOf = (spawner: Spawner) => userImages(spawner, namespace);

  const extra = readTolerations(prePuller.extraTolerations, () => 'prePuller.extraTolerations');
  const forPuller = (placement: Placement) => ({ ...placement, tolerations: [...placement.tolerations, ...extra] });
  const { node_selector, node_affinity_required, tolerations } = chart.traits;
  const schedulingOnly = { traits: { node_selector, node_affinity_required, tolerations }, from: {} };
  const hook = forPuller(userPlacement(schedulingOnly) ?? ANYWHERE);

  const needs: Need[] = [];
  const leftOut: LeftOut[] = [];
  const wantsProfileImages = prePuller.pullProfileListImages !== false;
  const isDefault = ({ from }: UserImage) => !/profile_?list/i.test(from);
  const usual = imagesOf(defaultSpawner(base, profiles)).map(({ image }) => image);
  const add = (image: UserImage, placement: Placement | undefined) => {
    const leaveOut = (reason: string) => leftOut.push({ image: image.image, from: image.from, reason });
    if (PER_USER_FIELD.test(image.image)) leaveOut('it is filled in for each user');
    else if (image.isNotebook && !isDefault(image) && !wantsProfileImages)
      leaveOut('prePuller.pullProfileListImages is false');
    else if (!placement) leaveOut('its nodes depend on what a user types');
    else needs.push({ ...image, placement, pods: usual.includes(image.image) ? USUAL_PODS : undefined });
  };

  const defaults = imagesOf(chart);
  const steps = profiles.flatMap((profile) => [profile, ...profile.options.flat()]);
  const overridden = steps.flatMap((step) => imagesOf(applyOverrides(base, step.overrides, step.from)));
  const everything = [...defaults, ...imagesOf(base), ...imagesOf(ignoredHubConfig(chart, values)), ...overridden];
  if (placementMode === 'hook') for (const image of everything) add(image, hook);
  else {
    for (const spawner of allSpawners(base, profiles)) {
      const placement = userPlacement(spawner);
      const puller = placement && forPuller(placement);
      for (const image of imagesOf(spawner)) add(image, puller);
    }
    const seen = new Set([...needs, ...leftOut].map(({ image }) => image));
    for (const { image, from } of everything) {
      if (!seen.has(image)) leftOut.push({ image, from, reason: 'it is overridden in every pod' });
    }
  }

  const { secrets = [], account, pod } = defaults[0] ?? {};
  const extraImages = Object.entries(asMap(prePuller.extraImages)).flatMap(([key, value]): Need[] => {
    const from = `prePuller.extraImages.${key}`;
    const image = imageText(value, () => from);
    const own = secretNames(getPath(value, 'pullSecrets')).map((name) => ({ name, namespace }));
    const policy = asString(getPath(value, 'pullPolicy'));
    return image ? [{ image, from, policy, placement: hook, secrets: [...secrets, ...own], account, pod }] : [];
  });
  const explained = new Set([...everything, ...extraImages].map(({ image }) => normaliseReference(image)));
  const unexplained = hookImages
    .filter((image) => !explained.has(normaliseReference(image)) && !PER_USER_FIELD.test(image))
    .map((image) => ({ image, from: HOOK_PULLER, policy: undefined, placement: hook, secrets, account, pod }));

  const profileImages = overridden.filter((image) => wantsProfileImages && image.isNotebook && !isDefault(image));
  const images = [...defaults, ...profileImages]
    .map(({ image }) => image)
    .filter((image) => !PER_USER_FIELD.test(image));
  return {
    needs: [...needs, ...extraImages, ...unexplained],
    leftOut: sortedSet(leftOut),
    chart: { images, placement: hook },
  };
}
