import { clip } from '../../base/text.ts';

const HIDDEN = '***';

/**
 * Helm's error, without any value that it was given. Templates and schemas quote values whole, in part or in base64,
 * so each of those is hidden. Texts under 4 characters cannot be told from the message's own words.
 */
export function redactedError(stderr: string, values: readonly string[]): string {
  const start = stderr.search(/^Error: /m);
  let message = clip(stderr.slice(Math.max(start, 0)).replace(/^Error: |^Use --debug flag.*/gm, ''), 4000);
  const forms = values.flatMap((value) => [
    value,
    JSON.stringify(value).slice(1, -1),
    Buffer.from(value).toString('base64'),
    ...value.split('\n').map((line) => line.trim()),
  ]);
  for (const form of forms.filter(({ length }) => length >= 4).sort((a, b) => b.length - a.length)) {
    // A short word is hidden only where it stands alone, or "user" would be cut out of "singleuser".
    const pattern = /^[a-z]{4,7}$/i.test(form) ? new RegExp(`(?<![\\w./])${form}(?![\\w/])`, 'g') : form;
    message = message.replaceAll(pattern, HIDDEN);
  }
  const all = forms.join('\n');
  const isPart = (text: string) => all.includes(text.replace(/\.\.\.$/, ''));
  return message
    .replace(/(?<=(["'`]))[^"'`\n]{4,}(?=\1)/g, (quoted) => (isPart(quoted) ? HIDDEN : quoted))
    .replace(/[\w+=-]{8,}/g, (word) => (!/^[A-Z]?[a-z]+$/.test(word) && isPart(word) ? HIDDEN : word))
    .replace(/(?<=:\/\/)[^\s/]*@/g, `${HIDDEN}@`)
    .replace(/\s+/g, ' ')
    .trim();
}
