name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

concurrency: release

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Check dist/ and the generated files against src/
        run: npm test -- checks
      - name: Check the version against the tag
        run: |
          version=v$(node dist/cli.js --version)
          if [[ $version != "$GITHUB_REF_NAME" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but dist/ is $version."
            exit 1
          fi

  # Apart from the checks, so that no dependency runs beside a token that can write.
  publish:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Move the major tag
        run: |
          major=${GITHUB_REF_NAME%%.*}
          newest=$(git tag --list "$major.*" --sort=version:refname | grep -E '^v[0-9.]+$' | tail -n 1)
          if [[ $newest == "$GITHUB_REF_NAME" ]]; then
            git push --force origin "HEAD:refs/tags/$major"
          else
            echo "$major stays, as $newest is newer."
          fi
      - name: Publish the release with the package
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$(npm pack --silent)"
