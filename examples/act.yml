# Calls the reusable workflow from a clone of this repository. docs/workflow.md has the command that runs it.
name: Try kube-prepull

on:
  workflow_dispatch:
    inputs:
      images:
        description: The images to pull.
        required: true
      helper-image:
        description: A static busybox, if the nodes cannot reach Docker Hub.

permissions:
  contents: read

jobs:
  warm:
    uses: ./.github/workflows/prepull.yml
    with:
      images: ${{ inputs.images }}
      helper-image: ${{ inputs.helper-image }}
    secrets:
      kubeconfig: ${{ secrets.KUBECONFIG }}

  show:
    needs: warm
    runs-on: ubuntu-latest
    steps:
      - env:
          RESULT: ${{ needs.warm.outputs.result }}
          CHECKSUM: ${{ needs.warm.outputs.checksum }}
        run: echo "The result is $RESULT, for checksum $CHECKSUM"
