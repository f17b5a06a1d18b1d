// Reads Kubeflow's workspaces, which each choose an image and a sort of pod from the options of a WorkspaceKind.
import { asMap, type Fields } from '../../../yaml/fields.ts';
import type { Manifest } from '../../extraction.ts';
import type { ObjectContext } from '../../rendering.ts';
import { mapAt, mapsAt, valueAt } from '../pod-specs.ts';
import type { Reader, ReadResult } from '../reader.ts';
import { findInAnyNamespace, kindsOf } from '../references.ts';
import { asOptional, notInSources, readPods } from '../results.ts';

const GROUP = 'kubeflow.org';
const WORKSPACE_KIND = { group: GROUP, kind: 'WorkspaceKind' };
const OPTIONS = 'spec.podTemplate.options';

function optionsOf(kind: Manifest | undefined, list: 'imageConfig' | 'podConfig'): Fields[] {
  return mapsAt(kind?.body, `${OPTIONS}.${list}.values.*`);
}

function podOf(kind: Manifest, imageOption: Fields, podOption: Fields): Fields {
  const { resources, nodeSelector, affinity, tolerations } = asMap(podOption.spec);
  const volumes = valueAt(kind.body, 'spec.podTemplate.extraVolumes');
  return { nodeSelector, affinity, tolerations, volumes, containers: [{ ...asMap(imageOption.spec), resources }] };
}

function readWorkspace(workspace: Manifest, context: ObjectContext): ReadResult {
  const name = valueAt(workspace.body, 'spec.kind');
  const kind = findInAnyNamespace(context, workspace, WORKSPACE_KIND, name);
  if (!kind) return notInSources(workspace, `WorkspaceKind/${name}`);
  // An option's `redirect` only proposes another to the workspace's owner.
  const { imageConfig, podConfig } = mapAt(workspace.body, OPTIONS);
  const image = optionsOf(kind, 'imageConfig').find(({ id }) => id === imageConfig);
  const pod = optionsOf(kind, 'podConfig').find(({ id }) => id === podConfig);
  if (image && pod) return readPods(workspace, [podOf(kind, image, pod)]);
  return notInSources(workspace, `the option ${image ? podConfig : imageConfig} of WorkspaceKind/${name}`);
}

/** Users start most workspaces from a form, so an image that it offers may well run, and is warned of. */
function readKind(kind: Manifest): ReadResult {
  const podOptions = optionsOf(kind, 'podConfig');
  const optional = optionsOf(kind, 'imageConfig').flatMap((image) => {
    const pods = (podOptions.length > 0 ? podOptions : [{}]).map((pod) => podOf(kind, image, pod));
    const isProbable = valueAt(image, 'spawner.hidden') !== true && !image.redirect;
    const { optional: needs = [] } = asOptional(readPods(kind, pods), 'no Workspace in the sources chooses it');
    return needs.map((need) => ({ ...need, isProbable }));
  });
  return { optional };
}

/** Their options are named like images. */
export const workspaceReaders: readonly Reader[] = [
  { kinds: kindsOf(GROUP, 'Workspace'), lookups: [WORKSPACE_KIND], read: readWorkspace, hasLookalikes: true },
  { kinds: [WORKSPACE_KIND], read: readKind, hasLookalikes: true },
];
