// Formats texts, counts, durations and sizes for messages.
import { stripVTControlCharacters } from 'node:util';
import leven from 'leven';

/** Unicode's Cc, Zl, Zp and Bidi_Control. For `\p{…}`, V8 would build its tables at every start. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for
const CONTROLS = /[\0-\x1f\x7f-\x9f\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]+/g;

/** One line that no terminal or workflow runner takes for a command. */
export function sanitize(text: string): string {
  if (!/[^ -~]|##\[|::/.test(text)) return text;
  return stripVTControlCharacters(text)
    .replace(CONTROLS, ' ')
    .replace(/##\[/g, '## [')
    .replace(/^(\s*):(?=:)/, '$1: ')
    .replace(/::(?=[a-z-]{4,}(?:::| ))/gi, ': :');
}

export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function quote(text: string): string {
  return `"${truncate(text, 200)}"`;
}

export function formatCount(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a, b, c and 38 more" */
export function formatList(items: readonly string[], maxShown = 3): string {
  const rest = items.length - maxShown;
  return rest > 0 ? `${items.slice(0, maxShown).join(', ')} and ${rest} more` : items.join(', ');
}

export function formatDuration(seconds: number): string {
  if (seconds < 60) return `${Number(seconds.toFixed(1))}s`;
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}m${whole % 60 ? `${whole % 60}s` : ''}`;
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} kB`;
}

/** The choice that a word is a slip for, whatever its case: one edit in four letters away, or the same letters. */
export function nearChoice(word: string, choices: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  const letters = (text: string) => [...text].sort().join('');
  const near = choices.flatMap((choice) => {
    const intended = choice.toLowerCase();
    const distance = leven(typed, intended);
    const allowed = letters(typed) === letters(intended) ? 2 : Math.min(Math.floor(intended.length / 4), 2);
    return distance <= allowed ? [{ choice, distance }] : [];
  });
  return near.sort((a, b) => a.distance - b.distance)[0]?.choice;
}

/** A fix that names the near choice, if there is one. */
export function suggestChoice(word: string, choices: readonly string[], otherwise = 'write one of those'): string {
  const near = nearChoice(word, choices);
  return near ? `did you mean ${near}?` : otherwise;
}
