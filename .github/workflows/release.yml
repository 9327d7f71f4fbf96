name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  archive:
    needs: test
    # The archive runs on systems whose glibc is at least this one's.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
      - run: scripts/check-install
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          archive=$(scripts/release)
          if [[ $(basename "$archive") != "perfolio-${GITHUB_REF_NAME#v}-"* ]]; then
            echo "The tag $GITHUB_REF_NAME is not the version of $archive" >&2
            exit 1
          fi
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "$archive" "$archive.sha256"
