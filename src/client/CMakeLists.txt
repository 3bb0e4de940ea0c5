lodestone_library(lodestone_kube absl::cleanup absl::memory CURL::libcurl)
# A fuzzer links its own function in place of this file's.
set_source_files_properties(authority.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
