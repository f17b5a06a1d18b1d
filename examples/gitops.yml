# Warms the nodes for a Flux or Argo CD repository before the merge. The job that reads the pull request's files has no
# credential, and the job that has the credential runs nothing from them. Make both jobs required checks, as GitHub
# counts a skipped job as passed.
#
# Once, as an administrator, and again when the repository gains a namespace:
#   kubectl create namespace prepull
#   kube-prepull rbac --manifests clusters/production -n prepull | kubectl apply -f -
#
# The check cannot see what changes without a pull request: a chart version range that comes to match a new release,
# or a bot that pushes to the synced branch, such as Flux's image automation.
name: Pull the images

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/kube-prepull@v2
        with:
          mode: plan
          offline: true
          manifests: clusters/production
          helm-args: --kube-version 1.34.0
          namespace: prepull
          # Only what this change adds or moves is pulled, and no record is kept for other pull requests to trip over.
          base: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
          report: ${{ runner.temp }}/plan.json
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.json

  pull:
    needs: plan
    # A fork must not choose what the nodes download. With a merge queue, its images are pulled there.
    if: ${{ !github.event.pull_request.head.repo.fork }}
    # A runner inside the cluster needs no secret in GitHub. With Actions Runner Controller, install a scale set in the
    # namespace prepull with `template.spec.serviceAccountName: kube-prepull`, name it here, and delete kubeconfig below:
    #   runs-on: prepull-runners
    runs-on: ubuntu-latest
    # Whoever can push a branch can edit this file. Keep the secret in an environment with reviewers if that is too many.
    environment: prepull
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: plan
      # A private image is pulled from its workload's namespace, with the pull secrets that are there.
      - uses: OWNER/kube-prepull@v2
        with:
          from-plan: plan.json
          kubeconfig: ${{ secrets.KUBECONFIG }}
          namespace: prepull
