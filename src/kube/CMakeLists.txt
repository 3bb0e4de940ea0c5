find_package(LibArchive REQUIRED)

lodestone_library(lodestone_model lodestone_codec absl::random_random LibArchive::LibArchive)
