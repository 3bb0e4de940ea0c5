find_package(Boost 1.81 CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

lodestone_library(lodestone_extender lodestone_scheduler lodestone_insight
  lodestone_rebalance lodestone_shadow lodestone_grpc_proto gRPC::grpc++_reflection Boost::headers OpenSSL::SSL prometheus-cpp::core)

# The page is embedded: page.cc includes each of its files as a string literal.
file(GLOB page_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     page/*.css page/*.html page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file ${page_files})
  file(READ ${file} text)
  string(APPEND entries "{\"/${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@entries@" @ONLY)
# On its own, it is quick to compile again after an edit of the page.
set_source_files_properties(page/page.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(lodestone_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
