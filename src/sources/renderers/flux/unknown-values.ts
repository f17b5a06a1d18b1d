// Renders a chart although some of its values are variables that only the cluster knows.
import { asMap, type Fields, getPath, isMap } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import { findInside } from '../../confine.ts';
import { readYamlMap } from '../../kustomize/file.ts';

const UNKNOWN = /^\$\{[^}]+\}$/;
/** A value under such a key is never left out, as an image or a placement would go with it. */
const DECIDING_KEY = /image|container|sidecar|selector|affinity|toleration|resources|enabled/i;

/** What to make of a variable for which the chart has no default. Undefined leaves it out. */
type Guess = (variable: string) => unknown;

const GUESSES: readonly Guess[] = [(variable) => variable, (variable) => [variable], () => undefined];

/** Gives each variable the shape of the chart's default: a text stays, a list holds it, and anything else is kept. */
function shaped(values: Fields, defaults: unknown, guess: Guess): Fields {
  const entries = Object.entries(values).map(([key, value]) => {
    const fallback = getPath(defaults, key);
    if (isMap(value)) return [key, shaped(value, fallback, guess)];
    if (typeof value !== 'string' || !UNKNOWN.test(value)) return [key, value];
    if (typeof fallback === 'string' || DECIDING_KEY.test(key)) return [key, value];
    if (Array.isArray(fallback)) return [key, [value]];
    return [key, fallback === undefined || fallback === null ? guess(value) : undefined];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/**
 * Such a variable is first given as its own text, which shows if it reaches an image or a placement. A chart that
 * wants a list, a map or a number there fails on that, so other shapes are tried before the failure stands.
 */
export async function withUnknownsShaped<T>(
  values: Fields,
  chart: string,
  render: (values: Fields) => Promise<T>,
): Promise<T> {
  try {
    return await render(values);
  } catch (error) {
    if (!(error instanceof CannotRender)) throw error;
    const file = findInside(chart, chart, 'values.yaml');
    const defaults = asMap(file && readYamlMap(file));
    const tried = new Set([JSON.stringify(values)]);
    for (const guess of GUESSES) {
      const attempt = shaped(values, defaults, guess);
      if (tried.has(JSON.stringify(attempt))) continue;
      tried.add(JSON.stringify(attempt));
      try {
        return await render(attempt);
      } catch (later) {
        if (!(later instanceof CannotRender)) throw later;
      }
    }
    throw error;
  }
}
