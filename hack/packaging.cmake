# `cmake --install`, and a .deb from `cpack`.
include(GNUInstallDirs)

install(TARGETS lodestone)
# kubectl runs a program of this name as `kubectl lodestone`.
set(link_folder ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${link_folder})
file(CREATE_LINK lodestone ${link_folder}/kubectl-lodestone SYMBOLIC)
install(FILES ${link_folder}/kubectl-lodestone TYPE BIN)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Lodestone project" CACHE STRING "The .deb's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Places pods by Kubernetes' rules, Rancher Cattle's and its own, and explains
each decision. It also runs as the kubectl plugin \"kubectl lodestone\".")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
# Depends is read off the binary, by dpkg-shlibdeps.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For a kubeconfig that names no CA.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
