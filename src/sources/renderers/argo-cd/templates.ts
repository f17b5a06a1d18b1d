// Fills an ApplicationSet's templates with rows of parameters, in the plain syntax or in Go's.
import type { RunContext } from '../../../context.ts';
import { giveWay } from '../../../io/cancellation.ts';
import { LIMITS } from '../../../limits.ts';
import { asList, type Fields, isMap } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import type { ObjectContext } from '../../rendering.ts';
import { renderGoTemplates } from './go-templates.ts';
import type { Row } from './rows.ts';

/** The parts of the filled text. A name that is unknown, or whose value is not text, stays as it was written. */
function fillPlain(text: string, row: Row): string[] {
  const [head = '', ...tails] = text.split('{{');
  const filled = tails.flatMap((tail) => {
    const end = tail.indexOf('}}');
    const value = end === -1 ? undefined : row[tail.slice(0, end).trim()];
    return typeof value === 'string' ? [value, tail.slice(end + 2)] : ['{{', tail];
  });
  return [head, ...filled];
}

/** Fills each key and each text on its own, so that no value can change the structure. */
function mapTemplates(value: unknown, fill: (text: string) => string): unknown {
  if (typeof value === 'string') return value.includes('{{') ? fill(value) : value;
  if (Array.isArray(value)) return value.map((item) => mapTemplates(item, fill));
  if (!isMap(value)) return value;
  // Argo CD loses the nulls here.
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [mapTemplates(key, fill), mapTemplates(item, fill)]));
}

export class Templates {
  readonly isGo: boolean;
  private readonly isStrict: boolean;
  private filledBytes = 0;

  constructor(
    private readonly ctx: RunContext,
    private readonly context: ObjectContext,
    spec: Fields,
  ) {
    this.isGo = spec.goTemplate === true;
    this.isStrict = asList(spec.goTemplateOptions).includes('missingkey=error');
  }

  /** The template, filled with each of the rows. They share one run of Helm. */
  async fill(template: unknown, rows: readonly Row[]): Promise<unknown[]> {
    const texts = new Set<string>();
    const unfilled = mapTemplates(template, (text) => {
      texts.add(text);
      return text;
    });
    this.count((JSON.stringify(unfilled) ?? '').length * rows.length);
    if (texts.size === 0 || rows.length === 0) return rows.map(() => unfilled);
    const rendered = this.isGo && (await renderGoTemplates(this.ctx, this.context, [...texts], rows, this.isStrict));
    const filled: unknown[] = [];
    for (const [index, row] of rows.entries()) {
      await giveWay(this.ctx.signal);
      const fillText = (text: string) => {
        const parts = rendered ? [rendered[index]?.get(text) ?? ''] : fillPlain(text, row);
        for (const part of parts) this.count(part.length);
        return parts.join('');
      };
      filled.push(mapTemplates(template, fillText));
    }
    return filled;
  }

  private count(bytes: number): void {
    this.filledBytes += bytes;
    if (this.filledBytes <= LIMITS.inputBytes) return;
    throw new CannotRender(
      `its templates, filled for every row, are past the limit of ${LIMITS.inputBytes >> 20} MiB`,
      'narrow its generators, or move large values to a file',
    );
  }
}
