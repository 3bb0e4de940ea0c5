# shellcheck shell=bash
# Usage: bash -s PROGRAM <main-job.sh
#
# Fails unless PROGRAM, run by a user other than root, places a pod through the
# webhooks, explains it and serves the page. Needs only what a minimal
# Debian has.

set -euo pipefail

((EUID != 0)) || { echo "running as root" && exit 1; }
work=$(mktemp -d)
cat >"${work}/nodes.yaml" <<'END'
apiVersion: v1
kind: Node
metadata: {name: fast, labels: {disk: ssd}}
status: {allocatable: {pods: "10"}}
---
apiVersion: v1
kind: Node
metadata: {name: slow}
status: {allocatable: {pods: "10"}}
END
touch "${work}/log"
"$1" serve --snapshot "${work}/nodes.yaml" --http 127.0.0.1:0 </dev/null &>"${work}/log" &
server=$!
trap 'kill "${server}"; wait; rm -rf "${work}"' EXIT

until [[ "$(<"${work}/log")" =~ serving\ HTTP\ on\ 127.0.0.1:([0-9]+) ]]; do
  if ((SECONDS > 60)) || ! kill -0 "${server}"; then cat "${work}/log" && exit 1; fi
  sleep 0.2
done
port=${BASH_REMATCH[1]}

# expect PART METHOD PATH [BODY]: fails unless the reply contains PART.
expect() {
  local body=${4:-} reply
  exec 3<>"/dev/tcp/127.0.0.1/${port}"
  printf '%s %s HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s' "$2" "$3" "${#body}" "${body}" >&3
  reply=$(timeout 60 cat <&3)
  [[ "${reply}" == *"$1"* ]] || { echo "$3 answered: ${reply}" && exit 1; }
}

expect '"NodeNames":["fast"]' POST /filter '{"NodeNames": ["fast", "slow"], "Pod": {
  "metadata": {"name": "a", "namespace": "default", "uid": "1"},
  "spec": {"nodeSelector": {"disk": "ssd"}, "containers": [{"name": "a"}]}}}'
expect '{"Error":""}' POST /bind '{"PodName": "a", "PodNamespace": "default", "PodUID": "1", "Node": "fast"}'
expect '<title>Lodestone</title>' GET /
explained=$("$1" explain a --server "127.0.0.1:${port}")
echo "$("$1" --version), as user ${EUID}: ${explained%%$'\n'*}"
[[ "${explained}" == "default/a runs on fast."* ]]
