# shellcheck shell=bash
# Installs, under $CACHE, the programs that Debian does not package. Source
# common.sh first. Each need_* function puts its programs on PATH, or fails.
#
# These functions are called as conditions, where `set -e` does not apply, so
# each step checks its own result.

readonly KUBERNETES="${KUBERNETES_VERSION:-1.34.3}"
readonly CONTROL_PLANE=(etcd kube-apiserver kube-scheduler kube-controller-manager kubectl)
readonly ACTIONLINT_VERSION=1.7.12
readonly BIOME_VERSION=2.4.10
readonly ETCD_VERSION=3.5.21
readonly GRPCURL_VERSION=1.9.3
readonly HELM_VERSION=4.2.0
readonly RUFF_VERSION=0.16.9

readonly KUBERNETES_HOME="${CACHE}/kubernetes-${KUBERNETES}"
readonly TOOLS="${CACHE}/tools"

[[ "${KUBERNETES}" =~ ^1\.[0-9]+\.[0-9]+$ ]] ||
  die "KUBERNETES_VERSION must look like 1.34.3, not '${KUBERNETES}'"

# The same order as find_program in hack/harness/process.py.
if [[ -n "${KUBERNETES_VERSION:-}" ]]; then
  PATH="${KUBERNETES_HOME}/bin:${PATH}"
else
  PATH="${PATH}:${KUBERNETES_HOME}/bin"
fi
export PATH="${KUBEBUILDER_ASSETS:+${KUBEBUILDER_ASSETS}:}${PATH}:${TOOLS}/bin"

go_arch() { uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/'; }

# from_conda PREFIX PACKAGE...
from_conda() {
  local prefix=$1 conda
  shift
  for conda in micromamba mamba conda; do
    have "${conda}" || continue
    say "Installing with ${conda} from conda-forge into ${prefix}: $*"
    rm -rf "${prefix}"
    "${conda}" create -q -y -p "${prefix}" --override-channels -c conda-forge "$@" >&2 && return
    rm -rf "${prefix}"
  done
  return 1
}

# download HOST/PATH FILE. With $LODESTONE_MIRROR set, reads $LODESTONE_MIRROR/HOST/PATH.
download() {
  curl --fail --silent --show-error --location --proto-redir =https --retry 3 \
    --connect-timeout 20 --output "$2" "${LODESTONE_MIRROR:-https:/}/$1"
}

# from_release DESTINATION HOST/PATH CHECKSUMS [MEMBER]: installs a program that
# is the download itself, or MEMBER of that archive. CHECKSUMS names a file
# beside it, which holds the SHA-256 alone or lines as sha256sum prints them.
from_release() (
  destination=$1 source=$2 checksums=${2%/*}/$3 member=${4:-}
  name=${source##*/}
  work=$(mktemp -d) || exit
  trap 'rm -rf "${work}"' EXIT
  say "Downloading ${source} into ${destination%/*}"
  download "${source}" "${work}/program" && download "${checksums}" "${work}/sums" || exit
  wanted=$(awk -v name="${name}" 'NF == 1 || $2 == name || $2 == "*" name { print $1 }' \
    "${work}/sums")
  [[ "$(sha256sum <"${work}/program")" == "${wanted}  -" ]] ||
    die "${name} does not match its checksum in ${checksums}"
  if [[ -n "${member}" ]]; then
    tar -xzOf "${work}/program" "${member}" >"${work}/member" || exit
    mv "${work}/member" "${work}/program"
  fi
  # Renamed into place, so that an interrupted copy never counts as installed.
  install -D -m 755 "${work}/program" "${destination}.part" &&
    mv "${destination}.part" "${destination}"
)

have_control_plane() {
  local program
  hash -r
  for program in "${CONTROL_PLANE[@]}"; do have "${program}" || return; done
  [[ -n "${KUBERNETES_VERSION:-}" ]] || return 0
  for program in kube-apiserver kube-scheduler; do
    [[ "$("${program}" --version)" =~ v${KUBERNETES}([^0-9]|$) ]] || return
  done
}

kubernetes_from_conda() {
  from_conda "${KUBERNETES_HOME}" "kubernetes-server=${KUBERNETES}" \
    "kubernetes-client=${KUBERNETES}" etcd
}

install_control_plane() {
  have_control_plane && return
  kubernetes_from_conda && return
  local program etcd
  etcd="etcd-v${ETCD_VERSION}-linux-$(go_arch)"
  for program in "${CONTROL_PLANE[@]:1}"; do
    from_release "${KUBERNETES_HOME}/bin/${program}" \
      "dl.k8s.io/release/v${KUBERNETES}/bin/linux/$(go_arch)/${program}" "${program}.sha256" ||
      return
  done
  from_release "${KUBERNETES_HOME}/bin/etcd" \
    "github.com/etcd-io/etcd/releases/download/v${ETCD_VERSION}/${etcd}.tar.gz" SHA256SUMS \
    "${etcd}/etcd"
}

need_control_plane() {
  have_control_plane && return
  exclusively install_control_plane || return
  have_control_plane && return
  say "KUBEBUILDER_ASSETS holds another version than KUBERNETES_VERSION, ${KUBERNETES}"
  return 1
}

# install_tool PROGRAM CONDA_PACKAGE [HOST/PATH CHECKSUMS MEMBER]
install_tool() {
  local program=$1 package=$2
  shift 2
  have "${program}" && return
  if from_conda "${TOOLS}/${program}" "${package}"; then
    mkdir -p "${TOOLS}/bin" && ln -sf "../${program}/bin/${program}" "${TOOLS}/bin/"
  else
    (($#)) || die "${program} is not on PATH, and micromamba could not install it"
    from_release "${TOOLS}/bin/${program}" "$@"
  fi
}

need_tool() { have "$1" || exclusively install_tool "$@"; }

need_helm() {
  local archive
  archive="helm-v${HELM_VERSION}-linux-$(go_arch).tar.gz"
  need_tool helm "kubernetes-helm=${HELM_VERSION}" "get.helm.sh/${archive}" \
    "${archive}.sha256sum" "linux-$(go_arch)/helm"
}

need_actionlint() {
  local stem="actionlint_${ACTIONLINT_VERSION}"
  need_tool actionlint "actionlint=${ACTIONLINT_VERSION}" \
    "github.com/rhysd/actionlint/releases/download/v${ACTIONLINT_VERSION}/${stem}_linux_$(go_arch).tar.gz" \
    "${stem}_checksums.txt" actionlint
}

# Its makers publish no checksums, so it comes from conda-forge or from PATH.
need_biome() { need_tool biome "biome=${BIOME_VERSION}"; }

need_grpcurl() {
  local release="github.com/fullstorydev/grpcurl/releases/download/v${GRPCURL_VERSION}"
  local stem="grpcurl_${GRPCURL_VERSION}"
  need_tool grpcurl "grpcurl=${GRPCURL_VERSION}" \
    "${release}/${stem}_linux_$(go_arch | sed s/amd64/x86_64/).tar.gz" "${stem}_checksums.txt" grpcurl
}

need_ruff() {
  local stem
  stem="ruff-$(uname -m)-unknown-linux-gnu"
  need_tool ruff "ruff=${RUFF_VERSION}" \
    "github.com/astral-sh/ruff/releases/download/${RUFF_VERSION}/${stem}.tar.gz" \
    "${stem}.tar.gz.sha256" "${stem}/ruff"
}

# unpack_packages FOLDER PACKAGE...: for Debian's packages whose installation
# would start a server. The folder appears whole or not at all.
unpack_packages() (
  folder=$1
  shift
  [[ ! -d "${folder}" ]] || exit 0
  have apt-get || die "there is no apt-get here to fetch Debian's packages: $*"
  say "Unpacking Debian's packages into ${folder}: $*"
  work=$(mktemp -d "${folder}.XXXXXX") && cd "${work}" || exit
  trap 'rm -rf "${work}"' EXIT
  fetch() { apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@"; }
  fetch "$@" || { apt_get update && fetch "$@"; } || exit
  for package in ./*.deb; do dpkg-deb -x "${package}" files || exit; done
  mv files "${folder}"
)

install_promtool() {
  unpack_packages "${CACHE}/prometheus" prometheus &&
    install -D "${CACHE}/prometheus/usr/bin/promtool" "${TOOLS}/bin/promtool" &&
    rm -rf "${CACHE}/prometheus"
}

need_promtool() { have promtool || exclusively install_promtool; }

# This stays off PATH. hack/harness/containerd.py knows the folder.
need_container_runtime() {
  need_packages libseccomp2 && exclusively unpack_packages "${CACHE}/container-runtime" \
    containerd containernetworking-plugins runc
}

# conda-forge's control plane comes with a kubelet, but one from elsewhere may not.
need_kubelet() { have kubelet || exclusively kubernetes_from_conda; }
