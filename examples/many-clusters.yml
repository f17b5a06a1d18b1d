# Warms several clusters at once. Each has a secret of its own, and one that fails does not stop the others.
name: Warm every cluster

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  warm:
    strategy:
      fail-fast: false
      matrix:
        cluster: [staging, europe, america]
    uses: OWNER/kube-prepull/.github/workflows/prepull.yml@v2
    with:
      manifests: clusters/${{ matrix.cluster }}
      namespace: apps
    secrets:
      kubeconfig: ${{ secrets[format('KUBECONFIG_{0}', matrix.cluster)] }}
