// Makes a syntax error belong to the object that is being rendered, so that it can be named or ignored.
import { Failure } from '../../../errors.ts';
import { CannotRender } from '../../cannot-render.ts';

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
