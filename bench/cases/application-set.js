import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { bundle, sideBySide } from '../lib/builds.js';
import { profiled } from '../lib/process.js';
import { medians, range } from '../lib/sample.js';
import { scratch } from '../lib/scratch.js';
import { count, time } from '../lib/table.js';

const [FEW, MANY] = [200, 2000];
const repoURL = 'https://git.example.com/acme/fleet';

/** The second generator looks into each folder that the first finds. */
const SET = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  metadata: { name: 'apps', namespace: 'argocd' },
  spec: {
    generators: [
      {
        matrix: {
          generators: [
            { git: { repoURL, directories: [{ path: 'apps/*' }] } },
            { git: { repoURL, pathParamPrefix: 'file', files: [{ path: '{{path}}/config.json' }] } },
          ],
        },
      },
    ],
    template: {
      metadata: { name: '{{path.basename}}' },
      spec: {
        source: { repoURL, path: '{{path}}/deploy' },
        destination: { name: 'in-cluster', namespace: '{{team}}' },
      },
    },
  },
};

function repository(applications) {
  const root = scratch('fleet');
  for (const index of range(applications)) {
    const folder = join(root, 'apps', `app-${index}`);
    const spec = { containers: [{ name: 'app', image: `registry.test/bench/app-${index % 100}:1` }] };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: `app-${index}` }, spec };
    mkdirSync(join(folder, 'deploy'), { recursive: true });
    writeFileSync(join(folder, 'config.json'), JSON.stringify({ team: `team-${index % 10}` }));
    writeFileSync(join(folder, 'deploy', 'pod.yaml'), dump(pod));
  }
  writeFileSync(join(root, 'set.yaml'), dump(SET));
  return root;
}

async function plan(root, applications) {
  const flags = ['--manifests', join(root, 'set.yaml'), '--source', `${repoURL}=${root}`, '--report', '-'];
  const { stdout, cpuSeconds } = await profiled([bundle('cli.js'), 'plan', '--offline', ...flags]);
  const found = JSON.parse(stdout).groups.flatMap(({ images }) => images.flatMap(({ from }) => from));
  assert.equal(found.length, applications, 'the plan lacks Applications');
  return cpuSeconds;
}

export const applicationSet = {
  name: 'application-set',
  about: `planning an ApplicationSet's matrix of ${count(MANY)} Applications against ${FEW}`,
  needsLab: false,
  runs: 3,
  async measure({ runs }) {
    const [small, large] = [FEW, MANY].map(repository);
    const found = await medians(runs, async () => ({ few: await plan(small, FEW), many: await plan(large, MANY) }));
    return sideBySide(found, ({ few, many }) => [
      {
        title: `Planning a matrix of ${count(MANY)} Applications: processor time`,
        figure: many,
        ours: time(many),
        other: `${FEW}: ${time(few)}`,
        ratio: many / few,
      },
    ]);
  },
};
