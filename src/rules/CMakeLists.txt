lodestone_library(lodestone_index)
# Every rule gives its functions the same names.
file(GLOB rules *.cc)
set_source_files_properties(${rules} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
