import { expect } from 'vitest';
import {
  addQuota,
  createHub,
  enforceRestricted,
  expectFailed,
  expectPulled,
  requireMemory,
  requireTeamLabel,
  test,
} from '../harness/index.js';

test('a quota with no room fails with its reason, and leaves the chart no key to trust', async ({ scene }) => {
  await addQuota(scene, { pods: '0' });
  const hub = await createHub(scene);

  const run = await scene.cli(hub.options);

  expect((await expectFailed(scene, run, hub, 'pods-rejected')).fix).toMatch(/quota/i);
  expect(run.stderr).toContain('exceeded quota: tight');
});

test.for([
  {
    what: 'a quota that demands a CPU limit',
    arrange: (scene) => addQuota(scene, { 'limits.cpu': '10' }),
    reason: 'must specify limits.cpu',
    cure: { container: { resources: { limits: { cpu: '500m' } } } },
  },
  {
    what: 'a LimitRange',
    arrange: (scene) => requireMemory(scene, '64Mi'),
    reason: 'minimum memory usage per Container is 64Mi',
    cure: { container: { resources: { requests: { memory: '64Mi' }, limits: { memory: '64Mi' } } } },
  },
  {
    what: 'a webhook',
    arrange: (scene) => requireTeamLabel(scene, 'every pod needs a team'),
    reason: 'every pod needs a team',
    cure: { metadata: { labels: { team: 'data' } } },
  },
])(
  'rejection by $what gives the reason and names pod-overrides, which cures it',
  async ({ arrange, reason, cure }, { scene }) => {
    await arrange(scene);
    const work = await scene.work();

    const run = await scene.cli(work.options);

    expect((await expectFailed(scene, run, work, 'pods-rejected')).fix).toContain('pod-overrides');
    expect(run.stderr).toContain(reason);
    await expectPulled(scene, await scene.cli({ ...work.options, 'pod-overrides': cure }), work);
  },
);

test('rejection by Pod Security gives the reason and names pod-overrides', async ({ scene }) => {
  await enforceRestricted(scene);
  const work = await scene.work();
  const overrides = { container: { securityContext: { allowPrivilegeEscalation: true } } };

  const run = await scene.cli({ ...work.options, 'pod-overrides': overrides });

  expect((await expectFailed(scene, run, work, 'pods-rejected')).fix).toContain('pod-overrides');
  expect(run.stderr).toContain('violates PodSecurity "restricted');
});
