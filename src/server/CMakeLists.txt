find_package(Boost 1.81 CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

lodestone_library(lodestone_placement Boost::headers OpenSSL::SSL
  prometheus-cpp::core)
