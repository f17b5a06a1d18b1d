# Pulls the images while the tests run, so that the deploy starts on warm nodes as soon as the tests pass.
name: Test and deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: deploy

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: make test

  # If the workflow builds the images, give this job and the tests `needs: build`.
  prepull:
    uses: OWNER/kube-prepull/.github/workflows/prepull.yml@v2
    with:
      manifests: deploy/
      namespace: apps
    secrets:
      kubeconfig: ${{ secrets.KUBECONFIG }}

  deploy:
    needs: [test, prepull]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Sign in to the cluster
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printenv CONTENT | base64 -d >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"
      - run: kubectl apply --namespace apps --recursive --filename deploy/
