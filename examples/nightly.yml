# Repairs nodes that joined, or lost an image, since the last deploy.
name: Keep the nodes warm

on:
  schedule:
    - cron: 17 4 * * *

permissions:
  contents: read

jobs:
  warm:
    uses: OWNER/kube-prepull/.github/workflows/prepull.yml@v2
    with:
      manifests: deploy/
      namespace: apps
      gate: nodes
    secrets:
      kubeconfig: ${{ secrets.KUBECONFIG }}
