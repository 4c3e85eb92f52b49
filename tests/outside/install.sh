#!/bin/sh
# Installs what `make test-outside` runs: npm packages into the folder $1 and, as root on Debian, system programs.
set -eu

missing=""
for pair in bwrap:bubblewrap socat:socat git-lfs:git-lfs chromium:chromium ssh-keygen:openssh-client \
    systemd-analyze:systemd npm:npm ip:iproute2; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ]; then
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "Install these first:$missing" >&2; exit 1; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
fi

# emulate needs a newer Node than many systems have.
node="node-$(node -p 'process.platform + "-" + process.arch' | sed s/darwin-arm64/bin-darwin-arm64/)"
mkdir -p "$1"
npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts --prefix "$1" \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 emulate@0.12.2 "node24@npm:$node@24" \
    @qwen-code/qwen-code@0.24.4 @octokit/openapi@24 @octokit/webhooks-examples@7.6.1
node "$1/node_modules/@anthropic-ai/claude-code/install.cjs"

# A git that has reftable.
if command -v micromamba >/dev/null && [ ! -e "$1/git/bin/git" ]; then
    micromamba create --yes --quiet --prefix "$PWD/$1/git" --channel conda-forge 'git>=2.48'
fi
