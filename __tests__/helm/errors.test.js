import { describe, expect } from 'vitest';
import { expectRefused, file, folder, HELMS, plan, helmTest as test } from '../support.js';

const chartWith = (template, files) =>
  folder({
    'Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
    'values.yaml': {
      ingress: { host: '', mode: 'required', className: 'nginx-internal' },
      existingSecretKey: 'password',
      script: 'print(get_config("ingress.host"), "shop/templates", "evaluating")',
    },
    'templates/app.yaml': template,
    ...files,
  });

describe.for(HELMS)('an error of Helm %s', ([, helm]) => {
  const render = (template, options, files) =>
    plan({ chart: chartWith(template, files), release: 'r', 'helm-path': helm, ...options });

  test('keeps words that values happen to share with it', async () => {
    const text = 'ingress.host is required in production with nginx-internal, as is a password for acme/shop-api';
    const values = file({
      environment: 'production',
      image: { repository: 'acme/shop-api' },
      code: 'a = "ingress.host"',
    });

    const run = await render(`{{ fail "${text}" }}`, { values, set: 'folder=templates' });

    expectRefused(run, /shop\/templates\/app\.yaml:1/, text);
  });

  test("keeps the path of a schema's complaint", async () => {
    const schema = { properties: { ingress: { properties: { className: { type: 'integer' } } } } };
    const values = file({ token: 'see ingress.className or /ingress/className' });

    const run = await render('', { values }, { 'values.schema.json': JSON.stringify(schema) });

    expectRefused(run, /ingress[./]className/, /integer/, /^(?!.*\*\*\*)/s);
  });

  const LONG = `${'canary words go on and on '.repeat(6)}CANARY-4f9a`;
  test.for([
    ['folded by toYaml', 'toYaml .Values.a', { values: `a: {note: ${LONG}}` }],
    ['folded in its file', 'toJson .Values.a', { values: 'a: >\n  canary first\n  CANARY-4f9a\n\n  canary third\n' }],
    ['wrapped', '.Values.a | wrap 20', { values: `a: ${LONG}` }],
    ['cut from a folded text', 'last (splitList " " .Values.a)', { values: 'a: >-\n  Bearer\n  CANARY4f9a\n' }],
    ['in an address', 'urlquery .Values.a', { values: 'a: "canary p@ss/word"' }],
    ['a plain word under a telling key', '.Values.db.password', { values: 'db: {password: canary}' }],
    ['a plain word in a file of secrets', '.Values.a', { values: 'a: canary', name: 'secrets.yaml' }],
    ['a name below a telling key', '.Values.auth.name', { values: 'auth: {name: canary}' }],
  ])('hides a secret that is %s', async ([, expression, { values, name }]) => {
    const run = await render(`{{ fail (printf "bad value %s" (${expression})) }}`, { values: file(values, name) });

    expectRefused(run, /bad value/);
    expect(JSON.stringify(run)).not.toMatch(/canary/i);
  });
});
