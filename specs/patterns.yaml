# What brig hides from a guest and keeps it from writing, in a project or a --mount directory.

# Hidden unless git tracks them. In gitignore syntax and in lower case; they match in any case.
secrets:
  - ".env*"
  - "!.env*.example"
  - "!.env*.sample"
  - "!.env*.template"
  - "id_rsa*"
  - "id_dsa*"
  - "id_ecdsa*"
  - "id_ed25519*"
  - "!id_*.pub"
  - "*.key"
  - "*.ppk"
  - "*.p8"
  - "*.p12"
  - "*.pfx"
  - "*.jks"
  - "*.keystore"
  - "*.kdbx"
  - ".ssh/"
  - ".aws/"
  - ".gcp/"
  - ".azure/"
  - ".gnupg/"
  - "**/.kube/config"
  - "**/.docker/config.json"
  - ".git-credentials"
  - ".netrc"
  - ".pypirc"
  - ".pgpass"
  - ".vault-token"
  - "*.tfstate*"
  - "*.tfvars"
  - "*.tfvars.json"

# The same, for a file whose name matches the glob and whose text matches the extended expression.
secretsByContent:
  ".npmrc": "_(auth|authToken|password)[[:blank:]]*=[[:blank:]]*[\"']?[^[:space:]\"'$]|://[^/[:space:]$]+@"
  ".yarnrc.yml": "npmAuth(Token|Ident):[[:blank:]]*[\"']?[^[:space:]\"'$]"
  "*.pem": "PRIVATE KEY"

# Read-only, because a program on the host runs what they say without being asked. Written as the
# secrets are. Git's own hooks and configuration are found from the repositories themselves.
protected:
  - ".envrc"
  - ".mcp.json"
  - ".githooks"
  - ".husky"
  - ".pre-commit-config.yaml"
  - "lefthook*.yml"
  - "lefthook*.yaml"
  - "lefthook*.toml"
  - "lefthook*.json"
  - ".lefthook*"
  - "**/.vscode/tasks.json"
  - "**/.vscode/settings.json"
  - "**/.vscode/mcp.json"
  - "**/.zed/settings.json"
  - "**/.zed/tasks.json"
  - "**/.claude/settings.json"
  - "**/.claude/settings.local.json"
  - "**/.claude/hooks"
  - "**/.codex/config.toml"
  - "**/.codex/hooks.json"
  - "**/.cursor/hooks.json"
  - "**/.cursor/mcp.json"
  - "**/.gemini/settings.json"
  - "**/.opencode/plugin*"
  - "opencode.json"
  - "opencode.jsonc"

# Not searched, whether or not git ignores them yet: published packages are full of test keys and
# editor settings, and covering those would break their installer.
packages:
  - node_modules
  - site-packages

# Where git ignores a directory whose name matches one of these globs, it is not searched. A review
# lays the guest's changes over the host's directory, and copies nothing.
dependencies:
  - bower_components
  - .pnpm-store
  - vendor
  - deps
  - Pods
  - .venv
  - venv
  - .tox
  - .nox
  - target
  - build
  - "build-*"
  - "cmake-build-*"
  - _build
  - .build
  - dist
  - dist-newstyle
  - .stack-work
  - out
  - obj
  - .next
  - .nuxt
  - .svelte-kit
  - .gradle
  - .dart_tool
  - zig-out

# Not searched either, where git ignores them. A review starts without them.
caches:
  - __pycache__
  - .mypy_cache
  - .pytest_cache
  - .ruff_cache
  - .parcel-cache
  - .turbo
  - .zig-cache
