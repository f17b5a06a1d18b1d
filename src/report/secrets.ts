// Hides the secrets that a run has come to know, in whatever it shows.
import type { SecretScope } from '../context.ts';

const HIDDEN = '***';
/** A shorter text cannot be told from a message's own words. */
const MIN_LENGTH = 4;
const MIN_PIECE_LENGTH = 8;
/** Such as `postgres` or `5432`. In an image or a placement, it is likelier that image's own name than the secret. */
const WORD = /^(?:[a-z]{1,14}|.{1,5})$/;
/** The fields of a report that hold sentences, or text that no pull depends on. All others are data. */
const MESSAGE_FIELDS = new Set(
  `reason message fix warnings from phases slowness leftOut labels annotations pods.name containers.name
  initContainers.name ports.name volumes.name releaseConfigMaps.name`.split(/\s+/),
);
/** Their keys are the user's text, and every other key is ours. */
const USER_MAPS = new Set(['nodeSelector', 'labels', 'annotations', 'limits', 'requests', 'claims']);

/** Unlike `toLowerCase`, it keeps every character in its place. */
function lower(text: string): string {
  return text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

function encodings(secret: string): string[] {
  const query = new URLSearchParams({ secret }).toString().slice('secret='.length);
  const base64 = Buffer.from(secret).toString('base64').replace(/=+$/, '');
  return [secret, JSON.stringify(secret).slice(1, -1), query, base64];
}

/** A message may quote one line of a secret, an item of its list, or the host or path of its URL. */
function pieces(secret: string): string[] {
  return secret
    .split(/[\s/\\:@?&=,;"'[\]{}]+/)
    .filter((piece) => piece.length >= MIN_PIECE_LENGTH && !/^[a-z]+$/.test(piece));
}

/** The start and end of each place where the text has the secret, whole or cut short at an ellipsis. */
function* placesOf(secret: string, text: string): Generator<[number, number]> {
  const isInWord = (at: number, end: number) => /[a-z0-9]/.test(text.charAt(at - 1) + text.charAt(end));
  for (let at = text.indexOf(secret); at !== -1; at = text.indexOf(secret, at + 1)) {
    if (secret.length >= MIN_PIECE_LENGTH || !WORD.test(secret) || !isInWord(at, at + secret.length)) {
      yield [at, at + secret.length];
    }
  }
  for (let cut = text.indexOf('…'); cut !== -1; cut = text.indexOf('…', cut + 1)) {
    for (let length = MIN_LENGTH; length < Math.min(secret.length, text.length); length++) {
      if (text.endsWith(secret.slice(0, length), cut)) yield [cut - length, cut];
      if (text.startsWith(secret.slice(-length), cut + 1)) yield [cut + 1, cut + 1 + length];
    }
  }
}

function hide(text: string, secrets: ReadonlySet<string>): string {
  if (secrets.size === 0) return text;
  const searched = lower(text);
  const places = [...secrets]
    .filter((secret) => searched.includes(secret) || searched.includes('…'))
    .flatMap((secret) => [...placesOf(secret, searched)])
    .sort(([a], [b]) => a - b);
  let shown = '';
  let next = 0;
  for (const [start, end] of places) {
    if (start >= next) shown += text.slice(next, start) + HIDDEN;
    next = Math.max(next, end);
  }
  return shown + text.slice(next);
}

export class Secrets {
  private readonly inMessages = new Set<string>();
  private readonly inData = { everywhere: new Set<string>(), 'unless-planned': new Set<string>() };

  add(written: string, scope: SecretScope): void {
    const secret = written.trim();
    if (secret.length < MIN_LENGTH || /^(?:true|false)$/i.test(secret)) return;
    for (const form of [...encodings(secret), ...pieces(secret)]) this.inMessages.add(lower(form));
    if (scope === 'messages' || WORD.test(secret)) return;
    for (const form of encodings(secret)) this.inData[scope].add(lower(form));
  }

  hideInMessage(text: string): string {
    return hide(text, this.inMessages);
  }

  /** For a text or a report, which a program may go on to read. `planned` are the images and placements in it. */
  hideInData<T>(data: T, planned: unknown = data): T {
    if (this.inMessages.size === 0) return data;
    const visit = (value: unknown, secrets: ReadonlySet<string>, field: string): unknown => {
      if (typeof value === 'string') return hide(value, secrets);
      if (Array.isArray(value)) {
        // A list for each of 5,000 nodes is too much to hold twice.
        const items = value.map((item) => visit(item, secrets, field));
        return items.every((item, index) => item === value[index]) ? value : items;
      }
      if (typeof value !== 'object' || value === null) return value;
      const entries = Object.entries(value).map(([key, item]) => {
        if (USER_MAPS.has(field)) return [hide(key, secrets), visit(item, secrets, '')];
        const isMessage = MESSAGE_FIELDS.has(key) || MESSAGE_FIELDS.has(`${field}.${key}`);
        return [key, visit(item, isMessage ? this.inMessages : secrets, key)];
      });
      return Object.fromEntries(entries);
    };
    const shown = lower(JSON.stringify(planned));
    const unplanned = [...this.inData['unless-planned']].filter((secret) => !shown.includes(secret));
    return visit(data, new Set([...this.inData.everywhere, ...unplanned]), '') as T;
  }
}
