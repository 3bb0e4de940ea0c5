lodestone_library(lodestone_kube absl::cleanup absl::memory CURL::libcurl)
