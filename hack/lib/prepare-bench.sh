#!/usr/bin/env bash
# Installs and builds what hack/bench runs.

# shellcheck source=hack/lib/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=hack/lib/programs.sh
source hack/lib/programs.sh

need_build_packages
need_test_libraries
need_packages ca-certificates curl openssl
need_control_plane || die "no Kubernetes control plane could be had; see hack/test --help"
configure build -DLODESTONE_TESTS=ON
compile build lodestone benchmarks >&2
