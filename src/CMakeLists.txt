# Builds every source of the current folder into lodestone_<folder>.
function(lodestone_library)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc *.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(lodestone_${folder} STATIC ${sources})
  set_target_properties(lodestone_${folder} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(lodestone_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(lodestone_${folder} PUBLIC ${ARGN})
endfunction()

# From the bottom up. hack/lib/includes.py says which may include which.
foreach(folder base model codec cel index kube rules client workloads engine
               extender scheduler rebalance shadow insight compose server cli)
  add_subdirectory(${folder})
endforeach()
