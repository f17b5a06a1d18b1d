// Renders Go templates with Helm, whose functions are Sprig's without those that read the environment, as Argo CD's are.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../../../context.ts';
import { Failure } from '../../../errors.ts';
import { quote } from '../../../format.ts';
import { helmTemplate } from '../../../helm/template.ts';
import type { TemplateRequest } from '../../../helm/template-request.ts';
import { parseYaml } from '../../../yaml/documents.ts';
import { asList, getPath } from '../../../yaml/fields.ts';
import { CannotRender } from '../../cannot-render.ts';
import type { ObjectContext } from '../../rendering.ts';
import type { Row } from './rows.ts';

/**
 * Each text is a partial, which is given only its own parameters, and so no `.Files`. It is included and encoded,
 * because `tpl` and Helm's output both erase the `<no value>` of a missing key.
 */
const MAIN = `
{{- $input := fromJson .Values.input }}
results:
{{- range $row := $input.rows }}
{{- range $text := until (int $input.texts) }}
- {{ include (printf "set/templates/_text%d.tpl" $text) $row | b64enc | quote }}
{{- end }}
{{- end }}
`;

const NORMALIZE = `{{ define "normalize" }}
{{- regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}
{{- end }}`;

/** Defines `slugify LENGTH AT_WORD`. Cut at a word, it ends before the last dash within the length. */
function slugifyDefinition(name: string, length: number, isCutAtWord: boolean): string {
  const slugOf = (text: string) => `regexReplaceAll "[-.]+" ${text} "-" | trimAll "-"`;
  const body = isCutAtWord
    ? `{{ $slug := ${slugOf('(include "normalize" .)')} }}
      {{- if or (eq ${length} 0) (le (len $slug) ${length}) }}{{ $slug }}
      {{- else }}{{ regexFind "^.*-" (trunc ${length + 1} $slug) | trimSuffix "-" | default (trunc ${length} $slug) }}
      {{- end }}`
    : `{{ ${slugOf(`(include "normalize" . | trunc ${length})`)} }}`;
  return `{{ define "${name}" }}${body}{{ end }}`;
}

const LITERAL = /"(?:[^"\\\n]|\\.)*"?|`[^`]*`?|'(?:[^'\\\n]|\\.)*'?|\/\*.*?(?:\*\/|$)/.source;
const FUNCTION = /(?<![\w.$])(?:normalize\b|slugify\b(?:\s+(?<length>\d+)(?:\s+(?<atWord>true|false)\b)?)?)/.source;
const FIELD_CHAIN = /(?<![\w.$)])(?<root>\$\w*)?(?<fields>(?:\.[A-Za-z_]\w*){2,})/.source;
const TOKEN = new RegExp(`\\{\\{|\\}\\}|${LITERAL}|${FUNCTION}|${FIELD_CHAIN}`, 'gs');

/** Rewrites what Helm lacks or does otherwise, within actions and outside their literals. */
function forHelm(text: string, isStrict: boolean, definitions: Set<string>): string {
  const rewrite = ({ 0: token, groups = {} }: RegExpExecArray): string => {
    if (token === 'normalize') return 'include "normalize"';
    if (token.startsWith('slugify')) {
      const { length = '50', atWord = 'true' } = groups;
      const name = `slugify-${length}-${atWord}`;
      definitions.add(slugifyDefinition(name, Number(length), atWord === 'true'));
      return `include "${name}"`;
    }
    if (!groups.fields || isStrict) return token;
    // Where `a` is missing, Helm fails on `.a.b`, but like Argo CD it gives no value for `(.a).b`.
    const [first, ...rest] = groups.fields.slice(1).split('.');
    return rest.reduce((inner, field) => `(${inner}).${field}`, `${groups.root ?? ''}.${first}`);
  };
  let result = '';
  let done = 0;
  for (let start = text.indexOf('{{'); start !== -1; start = text.indexOf('{{', done)) {
    TOKEN.lastIndex = start;
    for (let token = TOKEN.exec(text); token; token = token[0] === '}}' ? null : TOKEN.exec(text)) {
      result += text.slice(done, token.index) + rewrite(token);
      done = TOKEN.lastIndex;
    }
  }
  return result + text.slice(done);
}

function templateFailure(error: Failure, texts: readonly string[]): Error {
  const { detail } = error.problems[0] ?? {};
  if (!detail) return error;
  const text = texts[Number(/_text(\d+)\.tpl/.exec(detail)?.[1])];
  const reason = detail.replace(/^.*_text\d+\.tpl(?:" at|[:\d]*\)?:?) ?/, '');
  const fix = 'correct the template, or the parameters that it is given';
  return new CannotRender(`the template${text ? ` ${quote(text)}` : ''} fails: ${reason}`, fix);
}

function writeChart(folder: string, texts: readonly string[], isStrict: boolean): string {
  const write = (name: string, content: string) => writeFileSync(join(folder, name), content);
  mkdirSync(join(folder, 'templates'));
  const definitions = new Set([NORMALIZE]);
  for (const [index, text] of texts.entries())
    write(`templates/_text${index}.tpl`, forHelm(text, isStrict, definitions));
  write('templates/_functions.tpl', [...definitions].join('\n'));
  write('templates/results.yaml', MAIN);
  write('Chart.yaml', 'apiVersion: v2\nname: set\nversion: 1.0.0\n');
  return folder;
}

/** For each row, what each text gives, from one run of Helm. `isStrict` is Go's `missingkey=error`. */
export async function renderGoTemplates(
  { signal }: RunContext,
  { options, workspace }: ObjectContext,
  texts: readonly string[],
  rows: readonly Row[],
  isStrict: boolean,
): Promise<Map<string, string>[]> {
  // As one text, or Helm would drop the nulls in it.
  const input = JSON.stringify({ rows, texts: texts.length });
  const render = () => {
    const request: TemplateRequest = {
      title: 'the templates',
      chart: writeChart(workspace.newFolder(), texts, isStrict),
      release: { name: 'set', namespace: 'default', installer: 'argo-cd' },
      values: [{ name: 'parameters', text: JSON.stringify({ input }) }],
      flags: [],
    };
    return helmTemplate(request, options.helmPath, signal);
  };
  const { text } = await workspace.once(['Go templates', texts, input, isStrict], render).catch((error) => {
    throw error instanceof Failure ? templateFailure(error, texts) : error;
  });
  const encoded = asList(getPath(parseYaml(text, 'the rendered templates'), 'results'));
  const resultOf = (template: string, at: number): [string, string] => {
    const result = Buffer.from(String(encoded[at]), 'base64').toString();
    // `index` may miss a key even then.
    if (!isStrict || !result.includes('<no value>') || /\bindex\b/.test(template)) return [template, result];
    throw new CannotRender(`the template ${quote(template)} uses a missing key`, 'give every row that parameter');
  };
  return rows.map((_, row) => new Map(texts.map((one, index) => resultOf(one, row * texts.length + index))));
}
