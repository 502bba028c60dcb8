name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The formatter's and the linters' verdicts depend on their versions, which are Debian 12's.
    # The tests make namespaces, and overlays, which cannot lie on the container's own overlay.
    container:
      image: debian:12
      options: --privileged --init --volume /tmp --volume /var/cache/brig-tests
    steps:
      - run: |
          apt-get update && apt-get install --yes bzip2 ca-certificates git
          git config --system safe.directory "$GITHUB_WORKSPACE"
          # The runner's kernel is Ubuntu's, and the tests run brig from paths that no profile names.
          echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # The upgrade tests build the released commit.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run
