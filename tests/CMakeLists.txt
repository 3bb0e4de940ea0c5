find_package(GTest CONFIG REQUIRED)

# What tests and benchmarks share: object builders, the reference, workloads.
file(GLOB support CONFIGURE_DEPENDS support/*.cc support/*.h)
add_library(test_support STATIC ${support})
set_target_properties(test_support PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC lodestone_kube)

# One binary, <folder>_test, for each folder of unit/. `unit_tests` builds all.
add_custom_target(unit_tests)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test lodestone_${folder} test_support
                        GTest::gmock_main)
  # Test bodies run once; optimising them costs more than it saves.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_test
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_dependencies(unit_tests ${folder}_test)
endforeach()

file(GLOB projects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(project ${projects})
  get_filename_component(folder ${project} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
