# shellcheck shell=bash
# Usage: bash -s PROGRAM <serves-filter.sh
#
# Fails unless PROGRAM, run by a user other than root, answers a filter call
# correctly. Needs only what a minimal Debian has.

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
body='{"NodeNames": ["fast", "slow"], "Pod": {"metadata": {"name": "a", "namespace": "default",
  "uid": "1"}, "spec": {"nodeSelector": {"disk": "ssd"}, "containers": [{"name": "a"}]}}}'
exec 3<>"/dev/tcp/127.0.0.1/${BASH_REMATCH[1]}"
printf 'POST /filter HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s' \
  "${#body}" "${body}" >&3
answer=$(timeout 60 tail -n 1 <&3)
echo "$("$1" --version), as user ${EUID}: ${answer}"
[[ "${answer}" == *'"NodeNames":["fast"]'* ]]
