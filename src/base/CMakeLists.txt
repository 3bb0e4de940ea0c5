lodestone_library(absl::flat_hash_map absl::flat_hash_set absl::node_hash_map
  absl::function_ref absl::inlined_vector absl::int128 absl::span absl::status
  absl::statusor absl::str_format absl::strings absl::time glog::glog
  Threads::Threads)
