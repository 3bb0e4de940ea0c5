find_package(CLI11 CONFIG REQUIRED)

lodestone_library(lodestone_server lodestone_compose CLI11::CLI11)
target_compile_definitions(lodestone_cli
  PUBLIC LODESTONE_VERSION="${PROJECT_VERSION}")

add_executable(lodestone main.cc)
target_link_libraries(lodestone PRIVATE lodestone_cli absl::synchronization)
