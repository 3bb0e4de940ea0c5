file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(property_test ${sources})
target_link_libraries(property_test lodestone_extender lodestone_insight lodestone_scheduler test_reference
                      test_support test_workload GTest::gmock_main)
target_compile_options(property_test PRIVATE -O0)
add_test(NAME property COMMAND property_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_dependencies(unit_tests property_test)
