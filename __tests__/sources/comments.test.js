import fc from 'fast-check';
import { expect } from 'vitest';
import { forAllAsync, imagesFor, yaml } from '../support.js';
import { app, application, applicationSet, chart, planRepository, REPO } from './argo-cd/repositories.js';
import { fluxTest } from './flux/repository.js';

const from = (path, more) => ({ source: { repoURL: REPO, path, ...more } });
const directories = [{ path: 'each/*' }, { path: 'each/old', exclude: true }];

/** Each has a file of every sort that is read, reached, left out or only named. */
const REPOSITORIES = {
  gitOps: {
    images: ['base:1', 'kept:1', 'new:1', 'shop:1', 'web:1'],
    files: {
      'prod/kustomization.yaml': { resources: ['base.yaml'] },
      'prod/base.yaml': app('base:1'),
      'prod/debug.yaml': app('debug:1'),
      'prod/argocd/root.yaml': application('root', from('web', { directory: { exclude: 'draft.yaml' } })),
      'web/web.yaml': app('web:1'),
      'web/draft.yaml': app('draft:1'),
      'set.yaml': applicationSet(
        { generators: [{ git: { repoURL: REPO, directories } }] },
        '{{path.basename}}',
        from('{{path}}').source,
      ),
      'each/new/pod.yaml': app('new:1'),
      'each/old/pod.yaml': app('old:1'),
      'shop/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
      'shop/templates/pod.yaml': app('shop:1'),
      'shop/app.yaml': application('shop', from('shop')),
      'kept.yaml': app('kept:1'),
      'values.yaml': { kind: 'Deployment', spec: { template: { spec: app('value:1').spec } } },
      'ansible/play.yaml': 'pools:\n  {% for pool in pools %}\n  - {{ pool }}\n  {% endfor %}\n',
    },
  },
  plain: {
    images: ['fixed:1', 'web:1'],
    files: {
      'web.yaml': app('web:1'),
      'fixed/Chart.yaml': { apiVersion: 'v2', name: 'fixed', version: '1.0.0' },
      'fixed/templates/pod.yaml': app('fixed:1'),
      ...chart('templated', { a: '1' }),
      'ansible/play.yaml': 'pools:\n  {% for pool in pools %}\n  - {{ pool }}\n  {% endfor %}\n',
    },
  },
};

const TEXTS = [
  'argocd',
  '- argocd/root.yaml',
  '- debug.yaml',
  'apiVersion: argoproj.io/v1alpha1',
  'kind: Application',
  'kind: Component',
  'apiVersion: kustomize.toolkit.fluxcd.io/v1 kind: Kustomization',
  'image: {{ "ghost:1" }}',
];

function withNoise(content, texts, isValue) {
  if (typeof content === 'string' || !isValue) {
    return texts.map((text) => `# ${text}\n`).join('') + (typeof content === 'string' ? content : yaml(content));
  }
  const annotations = { note: texts.join('\n').replace(/[{}]/g, ''), namespace: 'argocd' };
  if (content.resources) return { ...content, namespace: 'argocd', commonAnnotations: annotations };
  return content.metadata ? { ...content, metadata: { ...content.metadata, annotations } } : content;
}

fluxTest.for(Object.keys(REPOSITORIES))('comments and unrelated values never change a %s plan', async (name) => {
  const { files, images } = REPOSITORIES[name];
  const noise = fc.tuple(fc.subarray(TEXTS), fc.boolean());
  const check = async (...noises) => {
    const noisy = Object.entries(files).map(([path, content], index) => [path, withNoise(content, ...noises[index])]);

    expect(imagesFor(await planRepository(Object.fromEntries(noisy), {}, '.'))).toEqual(images);
  };

  await forAllAsync(
    Object.keys(files).map(() => noise),
    check,
    20,
  );
});
