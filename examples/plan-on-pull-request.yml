# Shows in the job summary which images a pull request adds, removes or moves to other nodes. It needs no secret.
name: Plan the images

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request as merged. Its first parent is the branch that it would be merged into.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: OWNER/kube-prepull@v2
        with:
          mode: plan
          offline: true
          manifests: deploy/
          base: HEAD^
