# The base of every built-in image: Debian stable with a developer's usual tools.
suite: trixie
image: docker.io/library/debian:trixie-slim # where the host has no mmdebstrap
packages: [
  ca-certificates, curl, file, gcc, gh, git, jq, less, libc6-dev, make, nano, nodejs,
  openssh-client, openssh-server, patch, procps, python-is-python3, python3, python3-venv, ripgrep,
  sudo, unzip, vim-tiny, xz-utils,
]
# Debian's npm is 350 packages, which would double the time that this takes.
run: |
  sum=3a7506f37e85c1ba1021baad79f0cd9724748131f321fc117c4dc3ba235ec01b\
  e7327584a41d15117c01945560aa9373220628fcc1e1dddd877a5fe9b336a900
  corepack "npm@10.9.4+sha512.$sum" install --global --prefix /usr/local npm@10.9.4

  # Both tools retry as often as before, but a refused host no longer costs them a minute's wait.
  printf '%s\n' prefix=/usr/local fetch-retry-mintimeout=250 fetch-retry-factor=4 \
      > /usr/local/lib/node_modules/npm/npmrc
  echo 'Acquire::Retries::Delay "false";' > /etc/apt/apt.conf.d/80brig-retries

  # Every sandbox would share these. `brig ssh-config` makes a key for each connection.
  rm -f /etc/ssh/ssh_host_*
mirrors: |
  apt-get indextargets --no-release-info --format '$(REPO_URI)'
  npm config get registry
