# libFuzzer targets. They need Clang, so only hack/fuzz builds them.

# Builds <name>_fuzzer from a library and a few sources of the folders above it.
function(lodestone_fuzzer name library)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cc ${ARGN})
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzzer PRIVATE ${library})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

lodestone_fuzzer(objects lodestone_kube)
lodestone_fuzzer(files "lodestone_engine;lodestone_compose" cli/config.cc)
lodestone_fuzzer(wire lodestone_client)
lodestone_fuzzer(webhooks lodestone_kube server/http/webhook_args.cc)
lodestone_fuzzer(engine "lodestone_extender;lodestone_insight"
                 server/http/http.cc server/http/questions.cc
                 server/http/webhook_args.cc server/http/webhooks.cc)
