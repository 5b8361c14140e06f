#!/usr/bin/env bash
# The step of action.yml: builds cursorkit from the action's own checkout, and lints the workspace.
set -euo pipefail

temp=$(mktemp -d "$RUNNER_TEMP/cursorkit.XXXXXX")
trap 'rm -rf "$temp"' EXIT
CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$temp/" ./cmd/cursorkit

args=()
[[ -z $INPUT_STRICT ]] || args+=("--strict=$INPUT_STRICT")
[[ -z $INPUT_AGENT ]] || args+=("--agent=$INPUT_AGENT")
[[ -z $INPUT_CONFIG ]] || args+=("--config=$INPUT_CONFIG")
while read -r kit; do
  [[ -z $kit ]] || args+=("--with=$kit")
done <<<"$INPUT_WITH_KITS"
args+=(--)
while read -r path; do
  [[ -z $path ]] || args+=("$path")
done <<<"$INPUT_PATHS"

status=0
"$temp/cursorkit" lint --format github "${args[@]}" 2>"$temp/messages" || status=$?
if [[ -n $INPUT_SARIF_FILE ]]; then
  # The run above has reported whatever makes this one fail.
  "$temp/cursorkit" lint --format sarif "${args[@]}" >"$INPUT_SARIF_FILE" 2>/dev/null || true
fi

# Messages quote file names, which the runner must not take for commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
cat "$temp/messages"
echo "::$token::"
exit "$status"
