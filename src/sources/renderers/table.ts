// The table of renderers. To render a new kind, add a file to this folder and its entry here.
import { KindTable } from '../kinds.ts';
import { applicationRenderer } from './argo-cd/application.ts';
import { applicationSetRenderer } from './argo-cd/application-set.ts';
import { fluxHelmReleaseRenderer } from './flux/helm-release.ts';
import { fluxInstanceRenderer } from './flux/instance.ts';
import { fluxKustomizationRenderer } from './flux/kustomization.ts';
import { helmfileReleaseRenderer } from './helmfile/releases.ts';
import { k3sChartConfigRenderer, k3sChartRenderer } from './k3s.ts';
import { kustomizeRenderer } from './kustomize.ts';
import { openShiftTemplateRenderer } from './openshift-template.ts';
import type { Renderer } from './renderer.ts';

export const RENDERERS = new KindTable<Renderer>([
  applicationRenderer,
  applicationSetRenderer,
  fluxHelmReleaseRenderer,
  fluxInstanceRenderer,
  fluxKustomizationRenderer,
  helmfileReleaseRenderer,
  k3sChartConfigRenderer,
  k3sChartRenderer,
  kustomizeRenderer,
  openShiftTemplateRenderer,
]);
