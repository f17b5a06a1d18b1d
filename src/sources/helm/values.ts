import { statSync } from 'node:fs';
import { isMap } from '../../base/data.ts';
import { decode, readInput } from '../../base/files.ts';
import { documents, WrittenNumber } from '../../base/yaml.ts';
import { ambiguousTag } from '../pod.ts';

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
  const asItIs = !/^-$|^\/(?:dev|proc)\/|[,"]/.test(path) && statSync(path).isFile() && bytes.equals(Buffer.from(text));
  return { name: path === '-' ? 'standard input' : path, text, ...(asItIs ? { path } : {}) };
}

/** Helm reads every number as a float, so that 1.10 is rendered as 1.1, and 20240318 as 2.0240318e+07. */
function isAmbiguous(tag: unknown): boolean {
  return tag instanceof WrittenNumber || (typeof tag === 'number' && tag >= 1e6);
}

/** Checks a values file before Helm sees it, and returns each text in it, any of which may be a secret. */
export function inspectValues({ name, text = '' }: ValuesFile): string[] {
  const texts = new Set<string>();
  for (const { value: root, source, locate } of documents(text, name)) {
    const visit = (value: unknown, path: string): void => {
      if (Array.isArray(value)) for (const item of value) visit(item, path);
      else if (isMap(value)) for (const [key, item] of Object.entries(value)) visit(item, `${path}.${key}`);
      else if (/image.*tag$/i.test(path) && isAmbiguous(value)) {
        const line = source.split('\n').find((one) => /tag/i.test(one) && one.includes(String(value)));
        throw ambiguousTag(String(value), locate(line));
      } else if (value !== null && typeof value !== 'boolean') texts.add(String(value));
    };
    visit(root, '');
  }
  return [...texts];
}
