# Debian 12, or an image derived from it, to compile in. See docs/install.md.
ARG BASE=debian:bookworm-slim

FROM --platform=${BUILDPLATFORM} ${BASE} AS toolchain
WORKDIR /lodestone
COPY hack/lib/common.sh hack/lib/
RUN bash -c 'source hack/lib/common.sh && need_build_packages && need_packages ccache dpkg-dev'

FROM toolchain AS build
ARG CMAKE_BUILD_PARALLEL_LEVEL
ARG TARGETARCH
COPY . .
RUN --mount=type=cache,target=/root/.cache/ccache \
    hack/static "${TARGETARCH}" && mv "build-static/${TARGETARCH}/root" /image

# hack/release puts the files that it has built already in this stage's place.
FROM scratch AS files
COPY --from=build /image /

# The static program, the public CAs and the licences, and nothing else.
FROM scratch
COPY --from=files / /
LABEL org.opencontainers.image.title="Lodestone" \
      org.opencontainers.image.description="A kube-scheduler extender on an incremental index"
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/usr/bin/lodestone"]
CMD ["serve"]
