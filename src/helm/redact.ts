// Hides what may be secret among the chart's values in Helm's error messages, and leaves the rest legible.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '../context.ts';
import { truncate } from '../format.ts';
import { flagValues, type HelmFlag } from './flags.ts';
import type { TemplateRequest } from './template-request.ts';
import { inspectValues, type ValueText } from './values.ts';

const HIDDEN = '***';
/** Shorter texts cannot be told from the message's own words. */
const MIN_LENGTH = 4;
const SECRET_PATH = /pass|pwd?\b|secret|token|keys?\b|credential|auth|cert|salt|private|dsn|cookie|licen[cs]e/i;
/** Keys whose values say which thing is meant. */
const NAMING_KEY = /(?:^|\.)(?:image|repository|registry|tag|version|name|namespace|type|kind|pullPolicy)$/;
/** Such as `production`, `IfNotPresent` or `8080`. */
const PLAIN_WORD = /^(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|\d{1,5})$/;
/** Values that name an image or a placement, which the plan shows whatever holds them. */
const PLAN_PATH = /(?:image|repository|registry|tag|digest)$|(?:^|\.)(?:nodeSelector|affinity|tolerations)\b/i;

/** A Secret often holds all of a release's values, so the key tells how far each is hidden. */
export function maskSecretValue(log: Logger, path: string, text: string): void {
  if (PLAN_PATH.test(path) && !text.includes('://')) return;
  if (SECRET_PATH.test(path)) log.mask(text, 'everywhere');
  else if (!PLAIN_WORD.test(text)) log.mask(text, 'unless-planned');
}

function isSecret({ path, isFromSecret }: ValueText): boolean {
  return isFromSecret || SECRET_PATH.test(path);
}

/** A secret may sit under any key, so only what plainly is none is shown. */
function mayBeSecret(value: ValueText): boolean {
  return isSecret(value) || !(NAMING_KEY.test(value.path) || PLAIN_WORD.test(value.text));
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** The ways in which a template can print a value. On one line, they match however YAML has folded them. */
function formsOf({ text }: ValueText): string[] {
  const encoded = [
    JSON.stringify(text).slice(1, -1),
    Buffer.from(text).toString('base64'),
    new URLSearchParams({ text }).toString().slice('text='.length),
  ];
  return [text, ...encoded, ...text.split('\n')].map(oneLine).filter(({ length }) => length >= MIN_LENGTH);
}

/** Templates and schemas quote values whole, in part or encoded. The values' keys are never hidden. */
function redacted(stderr: string, values: readonly ValueText[], keys: ReadonlySet<string>): string {
  const start = stderr.search(/^Error: /m);
  let message = truncate(oneLine(stderr.slice(Math.max(start, 0)).replace(/^Error: |^Use --debug flag.*/gm, '')), 4000);
  const isKeyPath = (text: string) =>
    text.split(/[./]/).every((part) => /^(?:|Values|\d)$/.test(part) || keys.has(part));
  const secrets = values.filter(isSecret).flatMap(formsOf);
  const all = [...secrets, ...values.filter((value) => !isSecret(value)).flatMap(formsOf)];
  for (const form of [...new Set(all)]
    .filter((one) => message.includes(one) && !keys.has(one))
    .sort((a, b) => b.length - a.length)) {
    // A short word is hidden only where it stands alone, or "user" would be cut out of "singleuser".
    const pattern = /^[a-z]{4,7}$/i.test(form) ? new RegExp(`(?<![\\w./])${form}(?![\\w/])`, 'g') : form;
    message = message.replaceAll(pattern, HIDDEN);
  }
  const [secretText, allText] = [secrets.join('\n'), all.join('\n')];
  const isPart = (text: string) => {
    const part = text.replace(/\.\.\.$/, '');
    const isWords = part.split(/[ ./_-]/).every((word) => PLAIN_WORD.test(word));
    return !isKeyPath(part) && (isWords ? secretText : allText).includes(part);
  };
  return message
    .replace(/(?<=(["'`]))[^"'`]{4,}(?=\1)/g, (quoted) => (isPart(quoted) ? HIDDEN : quoted))
    .replace(/[\w+=-]{6,}/g, (word) => (!/^[A-Z]?[a-z]+$/.test(word) && isPart(word) ? HIDDEN : word))
    .replace(/(?<=:\/\/)[^\s/]*@/g, `${HIDDEN}@`);
}

function readFileOrEmpty(path: string): string {
  try {
    return statSync(path).isFile() ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

function chartDefaultTexts(chart: TemplateRequest['chart']): readonly ValueText[] {
  try {
    return inspectValues({
      name: 'chart',
      text: chart && readFileOrEmpty(join(chart, 'values.yaml')),
    }).texts;
  } catch {
    return [];
  }
}

function pairsIn(flags: readonly HelmFlag[], ...names: readonly string[]): ValueText[] {
  return flagValues(flags, ...names)
    .flatMap((pairs) => pairs.split(/(?<!\\),/))
    .map((pair) => {
      const [, path = '', text = pair] = /^([^=]*)=(?!=*$)(.*)$/s.exec(pair) ?? [];
      // After a comma that was not escaped, Helm takes the rest of a value for a key.
      return { path, text: text.replace(/\\(.)/g, '$1'), isFromSecret: path === '' };
    });
}

function textsInFlags(flags: readonly HelmFlag[]): ValueText[] {
  const secret = (text: string) => ({ path: '', text, isFromSecret: true });
  const sets = flagValues(flags, 'set', 'set-string', 'set-json', 'set-literal');
  const laterPairs = sets.flatMap((pairs) => pairs.split(/(?<!\\),/).slice(1));
  const pieces = sets.flatMap((pairs) => pairs.split(/["{}]/).slice(1));
  const wholes = sets.filter((pairs) => pairs.includes(',')).map((pairs) => pairs.replace(/^[^=]*=/, ''));
  return [
    ...pairsIn(flags, 'set', 'set-string', 'set-json', 'set-literal'),
    ...[...pieces, ...wholes, ...laterPairs.filter((pair) => !/^[\w-]+\.[^=]+=/.test(pair))].map(secret),
    ...pairsIn(flags, 'set-file').map(({ text }) => secret(readFileOrEmpty(text))),
    ...flagValues(flags, 'password', 'kube-token').map(secret),
  ];
}

/** What can be shown of Helm's error. Where we could not read all the values, that is only the templates it names. */
export function redactHelmError(
  stderr: string,
  request: Pick<TemplateRequest, 'chart' | 'values' | 'flags'>,
  texts: readonly ValueText[],
): string {
  if (request.values.every(({ text }) => text !== undefined)) {
    const defaults = chartDefaultTexts(request.chart);
    const keys = new Set([...texts, ...defaults].flatMap(({ path }) => path.split('.')));
    // A chart's own values are mostly its public vocabulary.
    const own = defaults.filter((value) => isSecret(value) && !PLAIN_WORD.test(value.text));
    return redacted(stderr, [...[...texts, ...textsInFlags(request.flags)].filter(mayBeSecret), ...own], keys);
  }
  const [place] = /[\w./-]+\/templates\/[\w./-]+(?::\d+)?/.exec(stderr) ?? [];
  return `${place ? `it failed in ${place}; ` : ''}its message is hidden, as it may quote values that only Helm could fetch`;
}
