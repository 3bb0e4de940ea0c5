# Debian 12, or an image derived from it. See docs/install.md.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS toolchain
WORKDIR /lodestone
COPY hack/lib/common.sh hack/lib/
RUN bash -c 'source hack/lib/common.sh && need_build_packages && need_packages ccache dpkg-dev file'

FROM toolchain AS build
ARG CMAKE_OPTIONS=""
ARG CMAKE_BUILD_PARALLEL_LEVEL
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache \
    bash -c 'source hack/lib/common.sh && configure build ${CMAKE_OPTIONS} && compile build lodestone' \
    && cpack --config build/CPackConfig.cmake -B /package

# The package's dependencies are read off the binary, so apt installs exactly
# the libraries that it loads.
FROM ${BASE}
RUN --mount=type=bind,from=build,source=/package,target=/mnt \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends /mnt/*.deb \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
LABEL org.opencontainers.image.title="Lodestone" \
      org.opencontainers.image.description="A kube-scheduler extender on an incremental index"
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/bin/lodestone"]
CMD ["serve"]
