find_package(Boost 1.81 CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)

lodestone_library(lodestone_placement lodestone_grpc_proto
  gRPC::grpc++_reflection Boost::headers OpenSSL::SSL prometheus-cpp::core)
