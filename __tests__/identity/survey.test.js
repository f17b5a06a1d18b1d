import { expect, test } from 'vitest';
import { surveyNamespaces } from '../../src/identity/survey.ts';
import { apiServer, reply } from '../cluster/server.js';
import { testContext } from '../context.js';

test.for([
  ['lends a secret', 200, { isMissing: false, accounts: ['default'], secrets: ['login'], isPartial: false }],
  ['does not exist', 404, { isMissing: true, secrets: [], isPartial: false }],
  ['may not be read', 403, { isMissing: false, secrets: [], isPartial: true }],
])('rbac learns of a namespace that %s', async ([, status, expected]) => {
  const ctx = testContext();
  const { cluster } = await apiServer(ctx, (response) =>
    reply(response, status, { imagePullSecrets: [{ name: 'login' }] }),
  );

  expect((await surveyNamespaces(ctx, cluster, ['home'], [], 'home')).get('home')).toMatchObject(expected);
});
