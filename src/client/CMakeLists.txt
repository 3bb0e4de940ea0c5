lodestone_library(lodestone_model absl::cleanup absl::memory CURL::libcurl)
