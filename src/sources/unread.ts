// Says what is not pulled although pods may want it, as a warning or a refusal, by `on-unread`.

import { groupBy, unique } from '../collections.ts';
import { Failure, type Problem } from '../errors.ts';
import { formatCount, formatList } from '../format.ts';
import type { LeftOut, Need, UnknownImage } from '../plan/need.ts';
import type { OnUnread } from './options.ts';

const MAX_KINDS_OF_UNKNOWN = 20;

function probableProblem(unread: readonly LeftOut[]): Problem {
  const byImage = [...groupBy(unread, ({ image }) => image)];
  const named = byImage.map(([image, [first]]) => `${image} in ${first.from}`);
  const isOne = byImage.length === 1;
  return {
    cause: 'bad-input',
    message: `${formatCount(byImage.length, 'probable image')} ${isOne ? 'is' : 'are'} not pulled: ${formatList(named)}`,
    fix: 'mode plan lists each; add it to images, name its field in image-path, or dismiss it with exclude',
  };
}

/** One problem for each reason, which names every object that it is true of. */
function unknownProblems(unknownImages: readonly UnknownImage[]): Problem[] {
  const byReason = [...groupBy(unknownImages, ({ reason }) => reason).values()];
  const sourcesOf = (images: readonly UnknownImage[]) => unique(images.map(({ from }) => from));
  const problems = byReason.slice(0, MAX_KINDS_OF_UNKNOWN).map((same): Problem => {
    const [{ from, reason, fix = 'give the image in images' }] = same;
    const others = sourcesOf(same).slice(1);
    const also = others.length > 0 ? ` (likewise ${others.join(', ')})` : '';
    return { cause: 'bad-input', message: `${from} ${reason}${also}`, fix };
  });
  const rest = sourcesOf(byReason.slice(MAX_KINDS_OF_UNKNOWN).flat());
  if (rest.length === 0) return problems;
  const message = `more images cannot be known, in ${rest.join(', ')}`;
  return [...problems, { cause: 'bad-input', message, fix: 'give them in images' }];
}

export function unnamedImage({ from }: Need): UnknownImage {
  return { from, reason: 'has the image auto, so Istio picks it when the pod is made' };
}

export function unnamedLeftOut({ from }: Need): LeftOut {
  return { image: 'docker.io/library/auto:latest', from, reason: 'Istio fills it in when the pod is made' };
}

/** Returns the warnings, or with `fail` throws. */
export function checkUnread(
  onUnread: OnUnread,
  unread: readonly LeftOut[],
  unknownImages: readonly UnknownImage[],
): string[] {
  const problems = [...unknownProblems(unknownImages), ...(unread.length > 0 ? [probableProblem(unread)] : [])];
  if (onUnread === 'fail' && problems.length > 0) {
    throw new Failure(
      ...problems.map((problem) => ({
        ...problem,
        fix: `${problem.fix}; or list the object in ignore-kinds, or set on-unread to auto`,
      })),
    );
  }
  return problems.map(({ message, fix }) => `${message}; ${fix}`);
}
