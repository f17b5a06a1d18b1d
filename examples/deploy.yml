# Builds an image, puts it on the nodes, and deploys it. docs/getting-started.md sets up what this needs.
name: Build and deploy

on:
  push:
    branches: [main]

permissions:
  contents: read
  packages: write

concurrency: deploy

env:
  IMAGE: ghcr.io/acme/web:${{ github.sha }}

jobs:
  deploy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: docker/build-push-action@v7
        with:
          push: true
          tags: ${{ env.IMAGE }}

      # With ${IMAGE} in a plain manifest: envsubst <web.yaml.in >deploy/web.yaml
      - name: Put the image in the manifests
        working-directory: deploy
        run: kustomize edit set image "web=$IMAGE"

      - name: Sign in to the cluster
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printenv CONTENT | base64 -d >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"
      - uses: OWNER/kube-prepull@v2
        with:
          manifests: deploy
      - run: kubectl apply --kustomize deploy && kubectl rollout status deployment/web
