# Generated from src/options/table.ts by `npm run generate`.
name: Pre-pull images
on:
  workflow_call:
    inputs:
      mode:
        description: "What to do: pull, plan, status, continuous, remove or rbac. Default: pull."
        type: string
      images:
        description: Image references, for every Linux node that node-selector and tolerations allow. One a line.
        type: string
      replace-images:
        description: Images to pull in place of those of the same name in the sources, whatever tag they have there, as azure/k8s-deploy and kustomize edit set image will replace them. One a line.
        type: string
      chart:
        description: "A Helm chart: a directory, archive, repository chart or oci:// address. Needs release."
        type: string
      release:
        description: The Helm release name.
        type: string
      chart-repo:
        description: The chart's repository.
        type: string
      chart-version:
        description: The chart's version.
        type: string
      values:
        description: Helm values files, in order; - is standard input. One a line.
        type: string
      set:
        description: Values, as for Helm's --set. One a line.
        type: string
      set-string:
        description: Values, as for Helm's --set-string. In an input, a value goes on over lines that are not KEY=VALUE, and past a line that ends in a backslash. One a line.
        type: string
      helm-args:
        description: More arguments for helm template, split into words as a shell would. They apply to chart and to every chart in manifests. One a line.
        type: string
      helm-path:
        description: "The Helm program to run. Default: helm."
        type: string
      manifests:
        description: YAML or JSON files, directories or globs; - is standard input. Kustomizations are built, and Flux and Argo CD objects followed. One a line.
        type: string
      source:
        description: Where a Flux or Argo CD source is checked out, by namespace/name or URL. This checkout's remotes and flux-system mean this checkout. One a line.
        type: string
      destination:
        description: "Which of Argo CD's clusters this is. Give both its name and its server URL if Applications use both. One a line. Default: in-cluster."
        type: string
      helmfile:
        description: A helmfile, or a folder of them. The helmfile program renders it, and runs its hooks.
        type: string
      helmfile-args:
        description: More arguments for helmfile template, such as --environment, split into words as a shell would. One a line.
        type: string
      from-plan:
        description: The JSON report of mode plan, in place of the sources that it was made from; - is standard input. Of a plan made with base, mode pull takes only what is added or moved.
        type: string
      include:
        description: Pull only images that match one of these; * crosses /. One a line.
        type: string
      exclude:
        description: Leave out images that match one of these. One a line.
        type: string
      ignore-kinds:
        description: Objects not to read, as Kind or Kind/name, with globs. One a line.
        type: string
      image-path:
        description: "Where a kind keeps images that are not found otherwise, in kubectl's syntax: Widget:.spec.parts[*].ref. One a line."
        type: string
      on-unread:
        description: "auto: warn of images that are probable or cannot be known, and refuse objects that cannot be rendered. warn: warn of both. fail: refuse both. Default: auto."
        type: string
      workloads:
        description: "auto: of a rendering with a JupyterHub, only what users' pods need. all: every workload. Default: auto."
        type: string
      placement:
        description: "workload: each image goes where its pods can land. hook: all of a hub's go where the chart's own puller would. Default: workload."
        type: string
      node-selector:
        description: Narrows every group, in the syntax of kubectl -l. One a line.
        type: string
      tolerations:
        description: "Added to every group: key[=value][:Effect], or * for every taint. One a line."
        type: string
      image-pull-secrets:
        description: Pull secrets in the namespace, added to those that the sources give. One a line.
        type: string
      pod-overrides:
        description: Merged into the puller's pod template; its container key applies to each container.
        type: string
      helper-image:
        description: "A static busybox that supplies the sleeper. Set it to use a mirror. Default: docker.io/library/busybox:1.37.0-musl, by digest."
        type: string
      kubeconfig:
        description: A kubeconfig's path on the runner. Give content as the secret of this name.
        type: string
      context:
        description: "The kubeconfig context. Default: as kubectl."
        type: string
      namespace:
        description: "Where the puller runs and the record is kept. Default: as kubectl."
        type: string
      workload-namespaces:
        description: "Whether an image is pulled from its pods' own namespace when their credentials are there. true also gives each hub its chart's key and its own puller settings. Default: wherever the account may."
        type: string
      create-namespace:
        description: "Create the namespace if it is missing. Default: false."
        type: string
      api-wait:
        description: "How long an unreachable API server is retried. Default: 30s."
        type: string
      wait-for-jobs:
        description: Label selectors of Jobs that must complete first. A failed Job, or no match, fails the run. One a line.
        type: string
      gate:
        description: "checksum: skip what is recorded. chart: go by the JupyterHub chart's key alone. nodes: pull what each node lacks. off: always pull. Default: checksum, or off if the chart sets pullOnlyOnChanges to false."
        type: string
      id:
        description: "Tells apart several uses in one namespace. Default: the release, else default."
        type: string
      configmap:
        description: "The ConfigMap that holds the record. Default: the hub's, else kube-prepull."
        type: string
      resolve-digests:
        description: "Ask the registry what a tag is now, so that a moved tag is a change: true, false, or auto for latest and Always images. Default: auto."
        type: string
      insecure-registries:
        description: Registries to ask over plain HTTP. One a line.
        type: string
      offline:
        description: "For plan and rbac: ask no cluster or registry. Default: false."
        type: string
      timeout:
        description: "For the whole run. Default: 30m."
        type: string
      pod-scheduling-wait:
        description: "After it, a node that cannot take the pod is excused; or never. Default: the chart's value, else 10s."
        type: string
      min-ready:
        description: "The share or count of nodes that must get all of their images, or the run fails. Once it is met, in the run and in a group, the rest get straggler-wait. Default: every node that is not excused."
        type: string
      straggler-wait:
        description: "How long the rest get after min-ready, and how long a node whose pulls keep failing holds up a wave. Default: 5m."
        type: string
      pods-per-node:
        description: "How many pods share a group's images on each node. auto: up to 4 for the images that are new, and 1 under a quota or where more could preempt. Default: auto."
        type: string
      seed-nodes:
        description: "For pull: the count or share of the nodes of each architecture that pull an image before the rest, to fill a cache or mirror. Default: none."
        type: string
      max-parallel-nodes:
        description: "For pull: the count or share of nodes that pull at once. Default: all."
        type: string
      on-no-nodes:
        description: "When a group matches no node: warn or fail. Default: warn."
        type: string
      disk-check:
        description: "Have each node measure the room on its disk first, and download nothing there if the images will not fit. Default: true."
        type: string
      hold:
        description: "For pull: how long finished pods keep the new images from the kubelets' garbage collection; 0 for not at all. auto: 6m on nodes whose disk is over 80% full, or that are seen to have imageMaximumGCAge. Default: auto."
        type: string
      fail-on-error:
        description: "If false, a failed pull is a warning. Bad input still fails. Default: true."
        type: string
      report:
        description: Where to write the JSON report; - is standard output.
        type: string
      base:
        description: A Git ref at which the same inputs are planned too. Mode plan shows which images are added, removed or moved. Mode pull takes only those added or moved, and keeps no record.
        type: string
      service-account:
        description: "For rbac: the ServiceAccount to create and bind. Default: kube-prepull."
        type: string
      rbac-for:
        description: "For rbac: the mode to grant. Default: pull."
        type: string
      runs-on:
        description: "A runner label, or a JSON array of labels. Default: ubuntu-latest."
        type: string
      environment:
        description: The deployment environment of the job.
        type: string
      helm-version:
        description: "The Helm to install. Default: the runner's own, else v4.2.0."
        type: string
      action-source:
        description: OWNER/REPO@REF of this workflow, for runners that do not tell it, such as act. Ignored by those that do.
        type: string
    secrets:
      kubeconfig:
        description: A kubeconfig's content, plain or base64.
        required: false
      secret_values:
        description: Helm values as YAML, read after those of values.
        required: false
      action_token:
        description: A token that can read this workflow's repository, if that is private and not the caller's.
        required: false
    outputs:
      result:
        description: pulled, skipped, planned, installed, removed or failed; in mode status, warm or cold.
        value: ${{ jobs.prepull.outputs.result }}
      changed:
        description: true if a checksum differed from the record, else false. Empty where no record was read.
        value: ${{ jobs.prepull.outputs.changed }}
      checksum:
        description: The plan's checksum.
        value: ${{ jobs.prepull.outputs.checksum }}
      previous-checksum:
        description: The checksum in the record before this run.
        value: ${{ jobs.prepull.outputs.previous-checksum }}
      chart-checksum:
        description: The JupyterHub chart's own checksum of its hook puller.
        value: ${{ jobs.prepull.outputs.chart-checksum }}
      images:
        description: A JSON array of the normalised references.
        value: ${{ jobs.prepull.outputs.images }}
      pinned-images:
        description: A JSON object from each reference whose digest is known to name@digest.
        value: ${{ jobs.prepull.outputs.pinned-images }}
      nodes-ready:
        description: How many nodes showed all of their images.
        value: ${{ jobs.prepull.outputs.nodes-ready }}
      nodes-total:
        description: How many nodes were waited for or, in mode status, looked at. It is 0 when the record says to skip, as no node is looked at.
        value: ${{ jobs.prepull.outputs.nodes-total }}
      missing-images:
        description: A JSON array of the references that some node is known to lack.
        value: ${{ jobs.prepull.outputs.missing-images }}
      unknown-images:
        description: A JSON array of the references that some node has not shown, and may hold all the same.
        value: ${{ jobs.prepull.outputs.unknown-images }}
      report:
        description: The path of the JSON report.
        value: ${{ jobs.prepull.outputs.report }}
permissions:
  contents: read
jobs:
  prepull:
    runs-on: ${{ startsWith(inputs.runs-on, '[') && fromJSON(inputs.runs-on) || inputs.runs-on || 'ubuntu-latest' }}
    environment: ${{ inputs.environment }}
    defaults:
      run:
        shell: bash
    outputs:
      result: ${{ steps.prepull.outputs.result }}
      changed: ${{ steps.prepull.outputs.changed }}
      checksum: ${{ steps.prepull.outputs.checksum }}
      previous-checksum: ${{ steps.prepull.outputs.previous-checksum }}
      chart-checksum: ${{ steps.prepull.outputs.chart-checksum }}
      images: ${{ steps.prepull.outputs.images }}
      pinned-images: ${{ steps.prepull.outputs.pinned-images }}
      nodes-ready: ${{ steps.prepull.outputs.nodes-ready }}
      nodes-total: ${{ steps.prepull.outputs.nodes-total }}
      missing-images: ${{ steps.prepull.outputs.missing-images }}
      unknown-images: ${{ steps.prepull.outputs.unknown-images }}
      report: ${{ steps.prepull.outputs.report }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09
        with:
          persist-credentials: false
          fetch-depth: ${{ inputs.base != '' && '0' || '1' }}
      - name: Get the action at this workflow's commit
        env:
          REPOSITORY: ${{ fromJSON(toJSON(job)).workflow_repository }}
          COMMIT: ${{ fromJSON(toJSON(job)).workflow_sha }}
          SOURCE: ${{ inputs.action-source }}
          SERVER: ${{ github.server_url }}
          TOKEN: ${{ secrets.action_token || github.token }}
        run: |
          rm -rf .kube-prepull && mkdir .kube-prepull
          if [[ $REPOSITORY && $COMMIT ]]; then SOURCE=$REPOSITORY@$COMMIT; fi
          if [[ $SOURCE ]]; then
            clone=$(mktemp -d "$RUNNER_TEMP/action-XXXXXX")
            git init --quiet --bare "$clone"
            sign_in="!f() { echo username=x-access-token; echo password=\$TOKEN; }; f"
            git -C "$clone" -c credential.helper= -c "credential.helper=$sign_in" \
              fetch --quiet --depth 1 -- "$SERVER/${SOURCE%%@*}" "${SOURCE#*@}"
            git -C "$clone" archive FETCH_HEAD action.yml dist | tar -x -C .kube-prepull
          elif grep -qsx 'name: kube-prepull' action.yml; then
            cp -R action.yml dist .kube-prepull
          else
            echo '::error::This runner does not tell which commit the workflow is from. Set action-source to OWNER/REPO@REF.'
            exit 1
          fi
      - name: Install Helm if it is missing
        if: (inputs.chart != '' || inputs.manifests != '') && inputs.helm-path == ''
        continue-on-error: ${{ inputs.chart == '' }}
        env:
          VERSION: ${{ inputs.helm-version }}
        run: |
          if [[ -z $VERSION ]] && command -v helm >/dev/null; then exit 0; fi
          VERSION=${VERSION:-v4.2.0}
          platform=$(uname -sm | tr 'A-Z ' 'a-z-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
          archive=helm-v${VERSION#v}-$platform.tar.gz
          cd "$(mktemp -d "$RUNNER_TEMP/helm-XXXXXX")"
          for file in "$archive" "$archive.sha256sum"; do curl -fsS --retry 2 -o "$file" "https://get.helm.sh/$file"; done
          if command -v sha256sum >/dev/null; then sha256sum -c "$archive.sha256sum"; else shasum -c "$archive.sha256sum"; fi
          tar -xzf "$archive"
          echo "$PWD/$platform" >>"$GITHUB_PATH"
      - name: Save the secret values
        id: values
        if: inputs.chart != ''
        env:
          VALUES: ${{ secrets.secret_values }}
        run: |
          if [[ $VALUES ]]; then
            file=$(mktemp "$RUNNER_TEMP/values-XXXXXX")
            printenv VALUES >"$file"
            echo "file=$file" >>"$GITHUB_OUTPUT"
          fi
      - name: kube-prepull
        id: prepull
        uses: ./.kube-prepull
        with:
          mode: ${{ inputs.mode }}
          images: ${{ inputs.images }}
          replace-images: ${{ inputs.replace-images }}
          chart: ${{ inputs.chart }}
          release: ${{ inputs.release }}
          chart-repo: ${{ inputs.chart-repo }}
          chart-version: ${{ inputs.chart-version }}
          values: |
            ${{ inputs.values }}
            ${{ steps.values.outputs.file }}
          set: ${{ inputs.set }}
          set-string: ${{ inputs.set-string }}
          helm-args: ${{ inputs.helm-args }}
          helm-path: ${{ inputs.helm-path }}
          manifests: ${{ inputs.manifests }}
          source: ${{ inputs.source }}
          destination: ${{ inputs.destination }}
          helmfile: ${{ inputs.helmfile }}
          helmfile-args: ${{ inputs.helmfile-args }}
          from-plan: ${{ inputs.from-plan }}
          include: ${{ inputs.include }}
          exclude: ${{ inputs.exclude }}
          ignore-kinds: ${{ inputs.ignore-kinds }}
          image-path: ${{ inputs.image-path }}
          on-unread: ${{ inputs.on-unread }}
          workloads: ${{ inputs.workloads }}
          placement: ${{ inputs.placement }}
          node-selector: ${{ inputs.node-selector }}
          tolerations: ${{ inputs.tolerations }}
          image-pull-secrets: ${{ inputs.image-pull-secrets }}
          pod-overrides: ${{ inputs.pod-overrides }}
          helper-image: ${{ inputs.helper-image }}
          kubeconfig: ${{ secrets.kubeconfig || inputs.kubeconfig || 'auto' }}
          context: ${{ inputs.context }}
          namespace: ${{ inputs.namespace }}
          workload-namespaces: ${{ inputs.workload-namespaces }}
          create-namespace: ${{ inputs.create-namespace }}
          api-wait: ${{ inputs.api-wait }}
          wait-for-jobs: ${{ inputs.wait-for-jobs }}
          gate: ${{ inputs.gate }}
          id: ${{ inputs.id }}
          configmap: ${{ inputs.configmap }}
          resolve-digests: ${{ inputs.resolve-digests }}
          insecure-registries: ${{ inputs.insecure-registries }}
          offline: ${{ inputs.offline }}
          timeout: ${{ inputs.timeout }}
          pod-scheduling-wait: ${{ inputs.pod-scheduling-wait }}
          min-ready: ${{ inputs.min-ready }}
          straggler-wait: ${{ inputs.straggler-wait }}
          pods-per-node: ${{ inputs.pods-per-node }}
          seed-nodes: ${{ inputs.seed-nodes }}
          max-parallel-nodes: ${{ inputs.max-parallel-nodes }}
          on-no-nodes: ${{ inputs.on-no-nodes }}
          disk-check: ${{ inputs.disk-check }}
          hold: ${{ inputs.hold }}
          fail-on-error: ${{ inputs.fail-on-error }}
          report: ${{ inputs.report }}
          base: ${{ inputs.base }}
          service-account: ${{ inputs.service-account }}
          rbac-for: ${{ inputs.rbac-for }}
