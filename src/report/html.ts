// The pieces of HTML that the job summary is made of. Within an HTML block, no text is read as Markdown.
import { sanitize, truncate } from '../format.ts';

export function escapeHtml(value: string): string {
  return truncate(sanitize(value), 1000).replace(/[&<>"'`[\]]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export function code(text: string): string {
  return `<code>${escapeHtml(text)}</code>`;
}

export function list(items: readonly string[], most: number): string {
  const rest = items.length > most ? [`and ${items.length - most} more, in the report`] : [];
  return `<ul>${[...items.slice(0, most), ...rest].map((item) => `<li>${escapeHtml(item)}</li>`).join('')}</ul>`;
}

/** The cells are HTML already. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const row = (tag: string, cells: readonly string[]) =>
    `<tr>${cells.map((cell) => `<${tag}${tag === 'th' ? ' align="left"' : ''}>${cell}</${tag}>`).join('')}</tr>`;
  return `<table>${row('th', head)}${rows.map((cells) => row('td', cells)).join('')}</table>`;
}

export function preformatted(lines: readonly string[]): string {
  return `<pre>${lines.map(escapeHtml).join('\n')}</pre>`;
}

/** Nothing if there is nothing to fold away. */
export function folded(title: string, blocks: readonly string[]): string[] {
  return blocks.length > 0
    ? [`<details><summary>${escapeHtml(title)}</summary><br>${blocks.join('\n')}</details>`]
    : [];
}
