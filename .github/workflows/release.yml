name: Release

# Run by hand on main. It releases the version in package.json.
on: workflow_dispatch

permissions:
  contents: read

concurrency: release

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
    outputs:
      tag: ${{ steps.version.outputs.tag }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - name: Check that CI has passed on this commit of main
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          passed=$(gh run list --workflow ci.yml --event push --branch main --commit "$GITHUB_SHA" \
            --status success --json headSha --jq length)
          if [[ $passed == 0 ]]; then
            echo "::error::CI has not passed on main at $GITHUB_SHA."
            exit 1
          fi
      - name: Check the version and the repository
        id: version
        run: |
          version=$(node dist/cli.js --version)
          if ! grep -qxF "## $version" CHANGELOG.md; then
            echo "::error::CHANGELOG.md has no section for $version."
            exit 1
          fi
          if ! grep -qF "github.com/$GITHUB_REPOSITORY.git" package.json; then
            echo "::error::package.json names another repository. Run: npm run set-repository -- $GITHUB_REPOSITORY"
            exit 1
          fi
          echo "tag=v$version" >>"$GITHUB_OUTPUT"

  # No job installs a package, so no dependency runs beside a token that can write.
  tag:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      TAG: ${{ needs.check.outputs.tag }}
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          fetch-depth: 0
      - name: Tag the commit, and move the major tag
        run: |
          # Git refuses this if the tag is on another commit already.
          git push origin "HEAD:refs/tags/$TAG"
          major=${TAG%%.*}
          newest=$({ git tag --list "$major.*"; echo "$TAG"; } | grep -E '^v[0-9.]+$' | sort -V | tail -n 1)
          if [[ $newest == "$TAG" ]]; then
            git push --force origin "HEAD:refs/tags/$major"
          else
            echo "$major stays, as $newest is newer."
          fi
      - name: Publish the release with the package
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v title="## ${TAG#v}" '/^## / { found = $0 == title; next } found' CHANGELOG.md |
            gh release create "$TAG" --verify-tag --notes-file - "$(npm pack --silent)"

  npm:
    needs: tag
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-node@249970729cb0ef3589644e2896645e5dc5ba9c38 # v6.5.0
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - run: npm publish --provenance --access public
        env:
          # For the first release only. After it, npm can be told to trust this workflow.
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
