# Builds a tag's files, and attaches them to a draft for the owner to publish.
name: Release
"on":
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # Buildah mounts the image's files.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: hack/release
        env:
          RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      - name: Check that the tag names this version
        run: tar -xzf "dist/lodestone_${GITHUB_REF_NAME#v}_linux_amd64.tar.gz" lodestone
      - uses: ./.github/actions/gate
        with:
          program: ./lodestone
          files: docs/examples/shop/web.yaml
          arguments: --snapshot docs/examples/shop/cluster.yaml --namespace shop
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist}

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: dist, path: dist}
      - run: gh release create "${GITHUB_REF_NAME}" --draft --verify-tag dist/*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
