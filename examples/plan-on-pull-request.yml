# Shows in the job summary which images a pull request needs, and on which nodes. It needs no secret.
name: Plan the images

on: pull_request

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/kube-prepull@v1
        with:
          mode: plan
          offline: true
          manifests: deploy/
