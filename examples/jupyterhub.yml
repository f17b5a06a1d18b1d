# Pulls a hub's images, then deploys it. The action and Helm get the same chart, release, namespace and values.
name: Deploy the hub

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: deploy

jobs:
  deploy:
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
      - uses: OWNER/kube-prepull@v2
        with:
          chart: jupyterhub
          chart-repo: https://hub.jupyter.org/helm-chart/
          chart-version: 4.4.0
          release: jhub
          namespace: jhub
          create-namespace: true
          values: config.yaml
      - run: >-
          helm upgrade --install jhub jupyterhub --repo https://hub.jupyter.org/helm-chart/
          --version 4.4.0 --namespace jhub --values config.yaml
