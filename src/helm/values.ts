// Loads values files, and finds the image tags in them that Helm would change.
import { badInput, type Failure } from '../errors.ts';
import { decode, readInput, tryStat } from '../io/files.ts';
import { parseDocuments, WrittenNumber } from '../yaml/documents.ts';
import { isMap } from '../yaml/fields.ts';

export interface ValuesFile {
  /** What errors call it. */
  readonly name: string;
  /** Undefined for an address that only Helm or one of its plugins can fetch. */
  readonly text: string | undefined;
  /** A file that Helm can read as it is. Without one, Helm is given a copy of the text. */
  readonly path?: string;
}

export async function loadValues(path: string, signal: AbortSignal): Promise<ValuesFile> {
  if (/^[a-z][a-z0-9+-]+:\/\//i.test(path)) return { name: 'values', text: undefined, path };
  const bytes = await readInput(path, 'values', signal);
  const text = decode(bytes);
  // A pipe gives its content once, and Helm splits a path at commas.
  const helmCanRead =
    !/^-$|^\/(?:dev|proc)\/|[,"]/.test(path) && tryStat(path)?.isFile() && bytes.equals(Buffer.from(text));
  return { name: path === '-' ? 'standard input' : path, text, ...(helmCanRead ? { path } : {}) };
}

/** Helm reads every number as a float, so that 1.10 is rendered as 1.1, and 20240318 as 2.0240318e+07. */
export interface NumericTag {
  readonly value: number;
  readonly written: string;
  readonly failure: Failure;
}

/** Refuses a tag that Helm changed on its way into an image. One that no image uses does no harm. */
export function checkNumericTags(tags: readonly NumericTag[], images: readonly string[]): void {
  for (const { value, written, failure } of tags) {
    const rendered = images.map((image) => /:([\d.]+(?:e\+\d+)?)(?![\d.]*\/)|%!.\(float64=([^)]*)/.exec(image) ?? []);
    // Helm prints 7 as `7`, so another image's `7.0` is not this tag.
    const isPrinted = (text = '') => Number(text) === value && (text === String(value) || text.includes('e+'));
    if (rendered.some(([, tag, misprint]) => isPrinted(tag ?? misprint) && tag !== written)) throw failure;
  }
}

/** A value that Helm is given. Any may be a secret, and its place says how likely that is. */
export interface ValueText {
  /** Such as `hub.config.token`. */
  readonly path: string;
  readonly text: string;
  /** Whether all that its source holds is secret, as with a Secret or a `secrets.yaml`. */
  readonly isFromSecret: boolean;
}

/** Reads a values file before Helm does. */
export function inspectValues({ name, text = '' }: ValuesFile): { texts: ValueText[]; numericTags: NumericTag[] } {
  const texts: ValueText[] = [];
  const isFromSecret = /secret/i.test(name);
  const numericTags: NumericTag[] = [];
  for (const { value: root, source, locate } of parseDocuments(text, name)) {
    const visit = (value: unknown, path: string): void => {
      if (Array.isArray(value)) for (const item of value) visit(item, path);
      else if (isMap(value)) for (const [key, item] of Object.entries(value)) visit(item, `${path}.${key}`);
      else if (/image.*tag$/i.test(path) && (value instanceof WrittenNumber || typeof value === 'number')) {
        const written = String(value);
        const line = source.split('\n').find((one) => /tag/i.test(one) && one.includes(written));
        numericTags.push({
          // To Helm, a leading zero means octal.
          value: /^0[0-7]+$/.test(written) ? Number.parseInt(written, 8) : Number(JSON.stringify(value)),
          written,
          failure: ambiguousTag(written, locate(line)),
        });
      } else
        texts.push({
          path: path.slice(1),
          text: value === null || typeof value === 'boolean' ? '' : String(value),
          isFromSecret,
        });
    };
    visit(root, '');
  }
  return { texts, numericTags };
}

export function ambiguousTag(tag: string, where: string): Failure {
  // Flux substitutes in Kustomize's output, which has no quotes around a variable.
  const fix = `quote it: "${tag}"; for a Flux variable, write \${quote}\${NAME}\${quote} and set the variable quote to '"'`;
  return badInput(`the tag ${tag} at ${where} is read as a number, which can change it`, fix);
}
