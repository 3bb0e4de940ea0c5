# libFuzzer needs Clang, which only hack/fuzz uses. In any other build, a fuzzer
# is a test that replays its seeds.
add_custom_target(fuzzers)

# Builds <name>_fuzzer from a library and a few sources of the folders above it.
function(lodestone_fuzzer name library)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cc ${ARGN})
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzzer PRIVATE ${library})
  add_dependencies(fuzzers ${name}_fuzzer)
  if(LODESTONE_SANITIZE MATCHES fuzzer)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzzer PRIVATE replay.cc)
    add_test(NAME ${name}_seeds COMMAND ${name}_fuzzer tests/fuzz/seeds/${name}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

lodestone_fuzzer(objects lodestone_kube)
lodestone_fuzzer(files "lodestone_engine;lodestone_compose" cli/config.cc)
lodestone_fuzzer(cel lodestone_cel)
lodestone_fuzzer(wire lodestone_client)
lodestone_fuzzer(webhooks lodestone_kube server/http/webhook_args.cc)
lodestone_fuzzer(engine "lodestone_extender;lodestone_insight"
                 server/http/http.cc server/http/questions.cc
                 server/http/webhook_args.cc server/http/webhooks.cc)

if(LODESTONE_SANITIZE MATCHES fuzzer)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/codec/json.cc
    TARGET_DIRECTORY lodestone_codec PROPERTIES
    COMPILE_OPTIONS -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/ignorelist)
endif()
