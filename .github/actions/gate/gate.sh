#!/usr/bin/env bash
# Runs `lodestone simulate` on $FILES with $ARGUMENTS, and exits as that does.

set -uo pipefail

# GitHub drops a summary of over 1 MiB.
readonly MAX_SUMMARY_BYTES=500000

read -r -d '' -a flags <<<"${ARGUMENTS}"
while read -r file; do
  [[ -z "${file}" ]] || flags+=("--filename=${file}")
done <<<"${FILES}"

answer=$("${PROGRAM}" simulate "${flags[@]}" 2>&1)
status=$?
case "${status}" in
  0) verdict=passed ;;
  1) verdict=failed ;;
  *) verdict=error ;;
esac
echo "verdict=${verdict}" >>"${GITHUB_OUTPUT}"

# The answer quotes the cluster and the manifests. Indented, none of it is read as Markdown.
{
  printf '### Lodestone: %s\n\n' "${verdict}"
  printf '%s\n' "${answer}" | tr '\r' '\n' | sed 's/^/    /' | head -c "${MAX_SUMMARY_BYTES}"
  echo
} >>"${GITHUB_STEP_SUMMARY}"

# Nor is any of it read as a command to the runner.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
printf '::stop-commands::%s\n%s\n::%s::\n' "${token}" "${answer}" "${token}"
exit "${status}"
