cmake_minimum_required(VERSION 3.25)
project(lodestone VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "A kube-scheduler extender on an incremental index")

option(LODESTONE_TESTS "Build the tests and benchmarks" OFF)
option(LODESTONE_WERROR "Treat warnings as errors" OFF)
option(LODESTONE_UNITY "Compile several files of a folder as one" ON)
set(LODESTONE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(-Wl,--as-needed)

if(LODESTONE_SANITIZE)
  # NDEBUG stays: Abseil's and Protobuf's layouts must match their libraries.
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -DNDEBUG -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${LODESTONE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LODESTONE_SANITIZE})
  if(LODESTONE_SANITIZE MATCHES thread)
    # With GCC's macro, Protobuf's maps get fields that its library lacks.
    add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
  endif()
endif()

find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(glog CONFIG REQUIRED)
find_package(RapidJSON CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
find_package(OpenSSL REQUIRED)
find_package(CURL REQUIRED)

add_subdirectory(proto)

# Generated code is built above, without our warnings.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>  # False alarms: GCC bug 105329.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>  # Takes a unity build's files for headers.
  $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>
  $<$<BOOL:${LODESTONE_WERROR}>:-Werror>)

# Most of the time goes on headers, so a folder's files are compiled together.
set(CMAKE_UNITY_BUILD ${LODESTONE_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

add_subdirectory(src)
include(hack/packaging.cmake)

if(LODESTONE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
