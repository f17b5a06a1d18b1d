// Puts other images in the place of those that the sources name, as a later step of the deploy will.
import { groupBy } from '../collections.ts';
import { quote } from '../format.ts';
import type { ImageReplacement } from '../options/pairs.ts';
import type { Need, WorkloadPod } from '../plan/need.ts';
import { normaliseReference } from '../plan/reference.ts';
import { asList, asMap, getPath } from '../yaml/fields.ts';

const VARIABLE = /\$?\{\{.{0,80}?\}\}|\$\{[^}]*\}|\$\([^)]*\)|\$[A-Za-z_]\w*/g;

/** The repository, and what follows it. The tag may be a variable, with a colon of its own. */
function split(image: string): { repository: string; version: string } {
  const masked = image.replace(VARIABLE, (variable) => '$'.repeat(variable.length));
  const at = masked.search(/@|:[^/]*$/);
  const [name, version] = at === -1 ? [image, ''] : [image.slice(0, at), image.slice(at)];
  return { repository: normaliseReference(`${name}:latest`).replace(/:latest$/, ''), version };
}

/** The needs of one pod go on sharing it, and it gets the new images too. */
function mapImages(needs: readonly Need[], change: (image: string) => string): Need[] {
  const pods = new Map<WorkloadPod, WorkloadPod>();
  const withImage = (holder: unknown, key: string) => ({
    ...asMap(holder),
    [key]: change(String(getPath(holder, key))),
  });
  const changed = (pod: WorkloadPod): WorkloadPod => {
    const each = (field: string, edit: (item: unknown) => unknown) =>
      pod.spec[field] && asList(pod.spec[field]).map(edit);
    const spec = {
      ...pod.spec,
      containers: each('containers', (one) => withImage(one, 'image')),
      initContainers: each('initContainers', (one) => withImage(one, 'image')),
      volumes: each('volumes', (one) => ({ ...asMap(one), image: withImage(getPath(one, 'image'), 'reference') })),
    };
    return { ...pod, spec };
  };
  for (const { pod } of needs) if (pod && !pods.has(pod)) pods.set(pod, changed(pod));
  return needs.map((need) => ({ ...need, image: change(need.image), pod: need.pod && pods.get(need.pod) }));
}

/** An image of the option `images` is meant as it was given. */
function isFromSources({ from }: Need): boolean {
  return from !== 'images';
}

/** What a manifest is likely to call an image that is not built yet. */
function bareNameOf(image: string): string {
  return split(image).repository.replace(/.*\//, '');
}

/** The new image for each of the `written` repositories that an entry names. */
function matchReplacements(
  written: ReadonlySet<string>,
  replacements: readonly ImageReplacement[],
  warn: (line: string) => void,
): Map<string, string> {
  const byRepository = new Map<string, string>();
  for (const { name, image } of replacements) {
    // A kustomization that has been edited before has turned the name into the new image's already.
    const repository = [name, image].map((one) => split(one).repository).find((one) => written.has(one));
    if (!repository) {
      const bareName = bareNameOf(image);
      const entry = written.has(split(bareName).repository) ? `${bareName}=${image}` : 'NAME=IMAGE';
      warn(
        `replace-images: the sources have no image ${quote(split(name).repository)}, so ${image} is not pulled; ` +
          `if they call it otherwise, write ${entry}`,
      );
      continue;
    }
    const earlier = byRepository.get(repository) ?? image;
    if (earlier !== image) {
      warn(`replace-images: ${image} replaces every tag of ${quote(repository)}, so ${earlier} is not pulled`);
    }
    byRepository.set(repository, image);
  }
  return byRepository;
}

export function replaceImages(
  needs: readonly Need[],
  replacements: readonly ImageReplacement[],
  warn: (line: string) => void,
): readonly Need[] {
  if (replacements.length === 0) return needs;
  const written = new Set(needs.filter(isFromSources).map(({ image }) => split(image).repository));
  const byRepository = matchReplacements(written, replacements, warn);
  const replaced = mapImages(needs, (image) => byRepository.get(split(image).repository) ?? image);
  return needs.map((need, index) => {
    const changed = isFromSources(need) ? (replaced[index] ?? need) : need;
    return changed.image === need.image ? changed : { ...changed, locate: () => 'from replace-images' };
  });
}

/** No tag, a word such as `latest` or `TAG`, a variable, or zeros. */
const AWAITS_A_TAG = /^\D*$|^:v?[0.]+$|^:.*[${]/;

/** Warns of each of `images` that looks like the finished form of an image in the sources. */
export function warnOfUnreplaced(
  needs: readonly Need[],
  images: readonly string[],
  warn: (line: string) => void,
): void {
  if (images.length === 0) return;
  const written = groupBy(needs.filter(isFromSources), ({ image }) => split(image).repository);
  for (const image of images) {
    const { repository, version } = split(image);
    const bareName = bareNameOf(image);
    const same: Need[] = written.get(repository) ?? [];
    if (!version || same.some((need) => split(need.image).version === version)) continue;
    const stale = [...same, ...(written.get(split(bareName).repository) ?? [])].find((need) =>
      AWAITS_A_TAG.test(split(need.image).version),
    );
    if (!stale) continue;
    const entry = same.includes(stale) ? image : `${bareName}=${image}`;
    warn(
      `images adds ${image} for every node, and ${stale.image} in ${stale.from} is pulled as well; ` +
        `to pull the one in place of the other, move it to replace-images: ${entry}`,
    );
  }
}

/** For work that no image's name bears on. */
export function withoutVariables(needs: readonly Need[]): Need[] {
  return mapImages(needs, (image) => image.replace(/@[^/]*\$.*/s, '').replace(VARIABLE, 'unset'));
}
