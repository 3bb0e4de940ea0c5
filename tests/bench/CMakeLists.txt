find_package(benchmark CONFIG REQUIRED)

add_executable(bench_cluster cluster_tool.cc devices.cc etcd.cc)
target_link_libraries(bench_cluster test_workload CURL::libcurl)

add_executable(bench_null_extender null_extender.cc)
target_link_libraries(bench_null_extender lodestone_server)

add_executable(bench_binder binder.cc)
target_link_libraries(bench_binder lodestone_client)

add_executable(bench_micro micro.cc packing.cc rig.cc)
target_link_libraries(bench_micro lodestone_server test_support test_workload
                      benchmark::benchmark)

# What hack/bench runs, besides Lodestone itself.
add_custom_target(benchmarks
                  DEPENDS bench_binder bench_cluster bench_null_extender bench_micro)
