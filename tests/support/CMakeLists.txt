# Libraries of their own, so that unit tests which do not use them skip them.
foreach(name reference workload)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(test_${name} STATIC ${sources})
  target_include_directories(test_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(test_${name} PUBLIC lodestone_kube)
  # Nothing here is timed, and this halves the time to compile it.
  target_compile_options(test_${name} PRIVATE -Og)
endforeach()
target_link_libraries(test_workload PUBLIC test_reference)
