// Searches an object's fields, flags, variables and embedded files for probable images. It never looks in a Secret.

import { Failure } from '../../errors.ts';
import { truncate } from '../../format.ts';
import { LIMITS } from '../../limits.ts';
import type { Need, OptionalNeed } from '../../plan/need.ts';
import { normaliseReference } from '../../plan/reference.ts';
import { parseDocuments } from '../../yaml/documents.ts';
import { asList, asString, type Fields, isMap, tryParseJson } from '../../yaml/fields.ts';
import type { Manifest } from '../extraction.ts';
import { enclosingPodNeeds } from './enclosing-pod.ts';
import { imageFromHub, imageFromParts, withTagBeside } from './image-parts.ts';
import { isSecretKey, isSkippedField, namesAnImage } from './keys.ts';
import { hasTagOrDigest, isProbableImage } from './probable-image.ts';
import { labelledWords } from './words.ts';
import { isWorthSearching } from './worth-searching.ts';

/** Their `image` is a container's, however bare it is. */
const CONTAINER_KEY = /(?:containers?|sidecars)$|^(?:script|steps)$/i;

/** An embedded file may itself embed one. Deeper than that, it is only searched as text. */
const MAX_EMBEDDING = 2;

function parseEmbedded(text: string): unknown[] | undefined {
  if (!/image|repository/i.test(text)) return undefined;
  try {
    const json = /^\s*[{[]/.test(text) ? tryParseJson(text) : undefined;
    const values = json === undefined ? [...parseDocuments(text, 'a field')].map(({ value }) => value) : [json];
    return values.every((value) => isMap(value) || Array.isArray(value)) ? values : undefined;
  } catch {
    // It is a script, a template or a file of another format.
    return undefined;
  }
}

/** The variables of a container's `env`, or the parameters of a list, by name. */
function asSettings(items: readonly unknown[]): Fields {
  return Object.fromEntries(items.filter(isMap).map(({ name, value }) => [name, value]));
}

class Search {
  readonly found = new Map<string, OptionalNeed>();
  /** The maps around the value that is being looked at. */
  private ancestors: Fields[] = [];
  private embedding = 0;

  constructor(
    private readonly object: Manifest,
    private readonly known: ReadonlySet<string>,
    private readonly referenceKinds: ReadonlySet<unknown>,
  ) {}

  /** `list` is the one that holds the value, if any does. */
  visit(value: unknown, key: string, list?: readonly unknown[]): void {
    if (typeof value === 'string') this.visitText(value, key);
    else if (Array.isArray(value)) this.visitList(value, key);
    else if (isMap(value) && value.kind !== 'Secret' && this.ancestors.length < LIMITS.depth) {
      this.ancestors.push(value);
      this.visitMap(value, key, list);
      this.ancestors.pop();
    }
  }

  private visitList(items: readonly unknown[], key: string): void {
    let flag: string | undefined;
    for (const item of items) {
      if (!Array.isArray(item)) this.visit(item, flag ?? key, items);
      flag = typeof item === 'string' && /^--?[\w.-]+$/.test(item) ? item : undefined;
    }
  }

  private visitMap(fields: Fields, key: string, list: readonly unknown[] | undefined): void {
    const isContainer = fields.image !== undefined && CONTAINER_KEY.test(key);
    const assembled =
      (isContainer ? undefined : imageFromHub(fields.image, this.ancestors)) ?? imageFromParts(fields, key);
    const isImageMap = fields.image ?? fields.imageName ?? fields.registry ?? fields.pullPolicy;
    const hasParts = assembled !== undefined && isProbableImage(assembled, isImageMap ? 'image' : key);
    if (hasParts) this.add(assembled, key, true);
    const isReference = this.referenceKinds.has(fields.kind);
    for (const name of Object.keys(fields)) {
      if (isSkippedField(name) || (hasParts && /^(?:image|imageName|repository)$/.test(name))) continue;
      const value = fields[name];
      // A variable or a parameter is called by its name.
      const isVariable = name === 'value' || name === 'default';
      const label = isVariable ? (asString(fields.name) ?? key) : name;
      if (isReference && (name === 'name' || name === 'metadata')) continue;
      if (typeof value !== 'string') {
        this.visit(value, label);
        continue;
      }
      const tagged = withTagBeside(value, label, () => (isVariable && list ? asSettings(list) : fields));
      if (tagged && isProbableImage(tagged, 'image')) this.add(tagged, label, true);
      else if (isContainer && name === 'image') this.visitText(value, 'container.image');
      // Each entry of `images` is an image.
      else if (/images$/i.test(key) && /[:/]/.test(value)) this.visitText(value, `${key}.${label}.image`);
      else this.visitText(value, label);
    }
  }

  private visitText(text: string, key: string): void {
    if (this.known.has(text) || !(/[:/]|image/i.test(text) || namesAnImage(key))) return;
    if (!/[\s=,"']/.test(text)) {
      this.visitWord(text, key);
      return;
    }
    if (isSecretKey(key)) return;
    const documents = this.embedding < MAX_EMBEDDING ? parseEmbedded(text) : undefined;
    if (!documents) {
      for (const { word, label } of labelledWords(text, key)) this.visitWord(word, label);
      return;
    }
    const outer = this.ancestors;
    this.ancestors = [];
    this.embedding += 1;
    for (const document of documents) this.visit(document, key);
    this.embedding -= 1;
    this.ancestors = outer;
  }

  private visitWord(word: string, key: string): void {
    if (!this.known.has(word) && isProbableImage(word, key)) this.add(word, key, !hasTagOrDigest(word));
  }

  /** A tag is uncertain if it is missing, or was taken from a neighbouring field. The reader then knows better. */
  private add(image: string, key: string, isTagUncertain: boolean): void {
    if (this.found.has(image) || this.known.has(image)) return;
    if (isTagUncertain && [...this.known].map(repositoryOf).includes(repositoryOf(image))) return;
    const where = key ? `under ${truncate(key.replace(/\.image$/, ''), 80)}` : 'in a text';
    const reason = `it is probably an image, ${where}, but no pod is known to run it (images adds it)`;
    // What a container is told to start is another pod, which need not land where this one does.
    const container = this.ancestors.findLast((fields) => typeof fields.image === 'string');
    const hasSettings = container?.args ?? container?.command ?? container?.env;
    const [need] = this.needsOf(image, container?.image === image || !hasSettings ? this.ancestors : []);
    if (need) this.found.set(image, Object.assign(need, { reason, isProbable: !this.isInTektonParameter() }));
  }

  /** An image that a pipeline is given, and that none of its steps runs, is most often the one that it builds. */
  private isInTektonParameter(): boolean {
    const [holder, parameter] = this.ancestors.slice(-2);
    return this.object.group.endsWith('tekton.dev') && asList(holder?.params).includes(parameter);
  }

  private needsOf(image: string, ancestors: readonly Fields[]): Need[] {
    try {
      return enclosingPodNeeds(this.object, image, ancestors);
    } catch (error) {
      // Fields that only look like a pod's must not stop the run.
      if (!(error instanceof Failure)) throw error;
      return enclosingPodNeeds(this.object, image, []);
    }
  }
}

function repositoryOf(image: string): string {
  return normaliseReference(image).replace(/(?::[^:/@]*)?(?:@.*)?$/, '');
}

/** `known` are the images that the object's reader has found. A reference to one of `referenceKinds` names no image. */
export function searchForImages(
  object: Manifest,
  known: ReadonlySet<string>,
  referenceKinds: ReadonlySet<string> = new Set(),
): OptionalNeed[] {
  if (!isWorthSearching(object, known)) return [];
  const search = new Search(object, known, referenceKinds);
  search.visit(object.body, '');
  return [...search.found.values()];
}
