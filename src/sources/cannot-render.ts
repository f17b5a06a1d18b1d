// The error for an object that cannot be rendered, and the one message that names all such objects.
import { Failure } from '../errors.ts';
import { formatCount, formatList } from '../format.ts';
import type { Manifest } from './extraction.ts';
import { titleOf } from './objects.ts';

/** Thrown while an object is rendered. The expansion loop names the object, and goes on to the others. */
export class CannotRender extends Error {
  constructor(
    problem: string,
    readonly fix: string,
  ) {
    super(problem);
  }
}

/** Makes a syntax error belong to the object that is being rendered, so that it can be named or ignored. */
export function asCannotRender(error: unknown): unknown {
  const problem = error instanceof Failure ? error.problems[0] : undefined;
  return problem ? new CannotRender(problem.message, problem.fix) : error;
}

export function whileParsing<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw asCannotRender(error);
  }
}

export interface Unrendered {
  readonly object: Manifest;
  readonly error: CannotRender;
}

function nameOf(object: Manifest): string {
  return `${titleOf(object)} (${object.locate()})`;
}

export function unrenderedWarning({ object, error }: Unrendered): string {
  return `${nameOf(object)} cannot be rendered, so its images are not pulled: ${error.message}; ${error.fix}`;
}

const MAX_LINES = 30;

/** A problem for each object. */
export function unrenderedFailure(all: readonly Unrendered[]): Failure {
  const problems = all.slice(0, MAX_LINES).map(({ object, error }) => ({
    message: `${nameOf(object)} cannot be rendered: ${error.message}`,
    fix: `${error.fix}; or list ${titleOf(object)} in ignore-kinds; or set on-unread to warn`,
  }));
  if (all.length > MAX_LINES) {
    const rest = all.slice(MAX_LINES).map(({ object }) => titleOf(object));
    const message = `${formatCount(rest.length, 'more object')} cannot be rendered: ${formatList(rest, MAX_LINES)}`;
    problems.push({ message, fix: 'with on-unread warn, each is named with its reason' });
  }
  return new Failure(...problems.map((problem) => ({ cause: 'bad-input' as const, ...problem })));
}
