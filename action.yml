# Generated from src/options/table.ts by `npm run generate`.
name: kube-prepull
description: Pulls a deploy's images onto the Kubernetes nodes that will run them, unless they have not changed.
branding:
  icon: download-cloud
  color: blue
inputs:
  mode:
    description: 'What to do: pull, plan, status, continuous, remove or rbac. Default: pull.'
  images:
    description: Image references, for every Linux node that node-selector and tolerations allow. One a line.
  replace-images:
    description: >-
      Images to pull in place of those of the same name in the sources, whatever tag they have there, as
      azure/k8s-deploy and kustomize edit set image will replace them. One a line.
  chart:
    description: 'A Helm chart: a directory, archive, repository chart or oci:// address. Needs release.'
  release:
    description: The Helm release name.
  chart-repo:
    description: The chart's repository.
  chart-version:
    description: The chart's version.
  values:
    description: Helm values files, in order; - is standard input. One a line.
  set:
    description: Values, as for Helm's --set. One a line.
  set-string:
    description: >-
      Values, as for Helm's --set-string. In an input, a value goes on over lines that are not KEY=VALUE, and past a
      line that ends in a backslash. One a line.
  helm-args:
    description: >-
      More arguments for helm template, split into words as a shell would. They apply to chart and to every chart in
      manifests. One a line.
  helm-path:
    description: 'The Helm program to run. Default: helm.'
  manifests:
    description: >-
      YAML or JSON files, directories or globs; - is standard input. Kustomizations are built, and Flux and Argo CD
      objects followed. One a line.
  source:
    description: >-
      Where a Flux or Argo CD source is checked out, by namespace/name or URL. This checkout's remotes and
      flux-system mean this checkout. One a line.
  destination:
    description: >-
      Which of Argo CD's clusters this is. Give both its name and its server URL if Applications use both. One a
      line. Default: in-cluster.
  helmfile:
    description: A helmfile, or a folder of them. The helmfile program renders it, and runs its hooks.
  helmfile-args:
    description: More arguments for helmfile template, such as --environment, split into words as a shell would. One a line.
  from-plan:
    description: >-
      The JSON report of mode plan, in place of the sources that it was made from; - is standard input. Of a plan
      made with base, mode pull takes only what is added or moved.
  include:
    description: Pull only images that match one of these; * crosses /. One a line.
  exclude:
    description: Leave out images that match one of these. One a line.
  ignore-kinds:
    description: Objects not to read, as Kind or Kind/name, with globs. One a line.
  image-path:
    description: >-
      Where a kind keeps images that are not found otherwise, in kubectl's syntax: Widget:.spec.parts[*].ref. One a
      line.
  on-unread:
    description: >-
      auto: warn of images that are probable or cannot be known, and refuse objects that cannot be rendered. warn:
      warn of both. fail: refuse both. Default: auto.
  workloads:
    description: 'auto: of a rendering with a JupyterHub, only what users'' pods need. all: every workload. Default: auto.'
  placement:
    description: >-
      workload: each image goes where its pods can land. hook: all of a hub's go where the chart's own puller would.
      Default: workload.
  node-selector:
    description: Narrows every group, in the syntax of kubectl -l. One a line.
  tolerations:
    description: 'Added to every group: key[=value][:Effect], or * for every taint. One a line.'
  image-pull-secrets:
    description: Pull secrets in the namespace, added to those that the sources give. One a line.
  pod-overrides:
    description: Merged into the puller's pod template; its container key applies to each container.
  helper-image:
    description: >-
      A static busybox that supplies the sleeper. Set it to use a mirror. Default:
      docker.io/library/busybox:1.37.0-musl, by digest.
  kubeconfig:
    description: 'A kubeconfig''s path, or its content, plain or base64. Default: as kubectl.'
    default: auto
  context:
    description: 'The kubeconfig context. Default: as kubectl.'
  namespace:
    description: 'Where the puller runs and the record is kept. Default: as kubectl.'
  workload-namespaces:
    description: >-
      Whether an image is pulled from its pods' own namespace when their credentials are there. true also gives each
      hub its chart's key and its own puller settings. Default: wherever the account may.
  create-namespace:
    description: 'Create the namespace if it is missing. Default: false.'
  api-wait:
    description: 'How long an unreachable API server is retried. Default: 30s.'
  wait-for-jobs:
    description: Label selectors of Jobs that must complete first. A failed Job, or no match, fails the run. One a line.
  gate:
    description: >-
      checksum: skip what is recorded. chart: go by the JupyterHub chart's key alone. nodes: pull what each node
      lacks. off: always pull. Default: checksum, or off if the chart sets pullOnlyOnChanges to false.
  id:
    description: 'Tells apart several uses in one namespace. Default: the release, else default.'
  configmap:
    description: 'The ConfigMap that holds the record. Default: the hub''s, else kube-prepull.'
  resolve-digests:
    description: >-
      Ask the registry what a tag is now, so that a moved tag is a change: true, false, or auto for latest and
      Always images. Default: auto.
  insecure-registries:
    description: Registries to ask over plain HTTP. One a line.
  offline:
    description: 'For plan and rbac: ask no cluster or registry. Default: false.'
  timeout:
    description: 'For the whole run. Default: 30m.'
  pod-scheduling-wait:
    description: 'After it, a node that cannot take the pod is excused; or never. Default: the chart''s value, else 10s.'
  min-ready:
    description: >-
      The share or count of nodes that must get all of their images, or the run fails. Once it is met, in the run
      and in a group, the rest get straggler-wait. Default: every node that is not excused.
  straggler-wait:
    description: >-
      How long the rest get after min-ready, and how long a node whose pulls keep failing holds up a wave. Default:
      5m.
  pods-per-node:
    description: >-
      How many pods share a group's images on each node. auto: up to 4 for the images that are new, and 1 under a
      quota or where more could preempt. Default: auto.
  seed-nodes:
    description: >-
      For pull: the count or share of the nodes of each architecture that pull an image before the rest, to fill a
      cache or mirror. Default: none.
  max-parallel-nodes:
    description: 'For pull: the count or share of nodes that pull at once. Default: all.'
  on-no-nodes:
    description: 'When a group matches no node: warn or fail. Default: warn.'
  disk-check:
    description: >-
      Have each node measure the room on its disk first, and download nothing there if the images will not fit.
      Default: true.
  hold:
    description: >-
      For pull: how long finished pods keep the new images from the kubelets' garbage collection; 0 for not at all.
      auto: 6m on nodes whose disk is over 80% full, or that are seen to have imageMaximumGCAge. Default: auto.
  fail-on-error:
    description: 'If false, a failed pull is a warning. Bad input still fails. Default: true.'
  report:
    description: Where to write the JSON report; - is standard output.
  base:
    description: >-
      A Git ref at which the same inputs are planned too. Mode plan shows which images are added, removed or moved.
      Mode pull takes only those added or moved, and keeps no record.
  service-account:
    description: 'For rbac: the ServiceAccount to create and bind. Default: kube-prepull.'
  rbac-for:
    description: 'For rbac: the mode to grant. Default: pull.'
outputs:
  result:
    description: pulled, skipped, planned, installed, removed or failed; in mode status, warm or cold.
  changed:
    description: true if a checksum differed from the record, else false. Empty where no record was read.
  checksum:
    description: The plan's checksum.
  previous-checksum:
    description: The checksum in the record before this run.
  chart-checksum:
    description: The JupyterHub chart's own checksum of its hook puller.
  images:
    description: A JSON array of the normalised references.
  pinned-images:
    description: A JSON object from each reference whose digest is known to name@digest.
  nodes-ready:
    description: How many nodes showed all of their images.
  nodes-total:
    description: >-
      How many nodes were waited for or, in mode status, looked at. It is 0 when the record says to skip, as no node
      is looked at.
  missing-images:
    description: A JSON array of the references that some node is known to lack.
  unknown-images:
    description: A JSON array of the references that some node has not shown, and may hold all the same.
  report:
    description: The path of the JSON report.
runs:
  using: node24
  main: dist/action.js
  post: dist/post.js
