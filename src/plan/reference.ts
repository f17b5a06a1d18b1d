// Parses and normalises image references.

export interface Reference {
  readonly registry: string;
  /** A host that is written with capitals. It is the same registry, and yet another name to a node. */
  readonly spelling?: string;
  readonly repository: string;
  readonly tag: string | undefined;
  readonly digest: string | undefined;
}

const HOST = /^(?:[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(?::\d{1,5})?$/i;
const COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$/;

export function normaliseRegistry(host: string): string {
  const lower = host.toLowerCase();
  return lower === 'index.docker.io' ? 'docker.io' : lower;
}

/** Reads a reference as a container runtime does. A string result says what is wrong with it. */
export function parseReference(text: string): Reference | string {
  if (text.length > 600) return 'it is too long';
  if (text.includes('://')) return 'it must not start with a scheme such as https://';
  const [named = '', digest, ...more] = text.split('@');
  if (more.length > 0 || (digest !== undefined && !DIGEST.test(digest))) {
    return 'its digest must be sha256: and 64 lower-case hex digits';
  }
  const colon = named.lastIndexOf(':');
  const tag = colon > named.lastIndexOf('/') ? named.slice(colon + 1) : undefined;
  if (tag !== undefined && !TAG.test(tag))
    return 'its tag must be 1 to 128 letters, digits, dots, dashes or underscores';
  const name = tag === undefined ? named : named.slice(0, colon);
  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && (/[.:A-Z]/.test(first) || first === 'localhost');
  if (hasHost && !(HOST.test(first) && /[.:]|^localhost$/.test(first))) return 'it has no valid registry or repository';
  const registry = hasHost ? normaliseRegistry(first) : 'docker.io';
  const path = hasHost ? rest : [first, ...rest];
  if (name.length > 255 || !path.every((part) => COMPONENT.test(part))) {
    return 'its repository must be at most 255 lower-case letters, digits and separators';
  }
  const spelling = hasHost && /[A-Z]/.test(first) ? { spelling: first } : undefined;
  const isOfficial = registry === 'docker.io' && path.length === 1 && !spelling;
  const repository = (isOfficial ? ['library', ...path] : path).join('/');
  return { registry, ...spelling, repository, tag: tag ?? (digest ? undefined : 'latest'), digest };
}

export function repositoryName({ registry, spelling = registry, repository }: Reference): string {
  return `${spelling}/${repository}`;
}

export function formatReference(reference: Reference): string {
  const { tag, digest } = reference;
  return `${repositoryName(reference)}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
}

/** The normal form, or the text itself where it is no reference. */
export function normaliseReference(text: string): string {
  const parsed = parseReference(text);
  return typeof parsed === 'string' ? text : formatReference(parsed);
}
