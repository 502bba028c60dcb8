name: Release
on:
  push:
    tags: ['v*']
permissions: {}

jobs:
  # On the oldest system that brig supports, so that the package installs on the newer ones too.
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .packaging/release build "$GITHUB_REF_NAME" dist
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  # A job of its own, so that nothing that the build installs or runs can sign or publish.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - uses: sigstore/cosign-installer@faadad0cce49287aee09b3a48701e75088a2c6ad # v4.0.0
      - run: .packaging/release sign dist
      - run: >
          .packaging/release verify dist
          --certificate-identity "$GITHUB_SERVER_URL/$GITHUB_WORKFLOW_REF"
          --certificate-oidc-issuer https://token.actions.githubusercontent.com
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file docs/CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
