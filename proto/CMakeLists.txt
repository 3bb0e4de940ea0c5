# Builds the library `name` from .proto files, with service stubs if GRPC is set.
function(lodestone_proto name)
  cmake_parse_arguments(ARG "GRPC" "" "FILES;LINK" ${ARGN})
  set(out ${CMAKE_CURRENT_BINARY_DIR})
  foreach(file ${ARG_FILES})
    string(REGEX REPLACE "\\.proto$" "" stem ${out}/${file})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(plugin)
    if(ARG_GRPC)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(plugin --grpc_out=${out}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    endif()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${file}
      COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${out}
              ${plugin} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    list(APPEND sources ${outputs})
  endforeach()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} SYSTEM PUBLIC ${out})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf ${ARG_LINK})
endfunction()

# Every file but service.proto holds messages only, and needs no gRPC.
file(GLOB_RECURSE messages CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(REMOVE_ITEM messages lodestone/v1/service.proto)
lodestone_proto(lodestone_proto FILES ${messages})
lodestone_proto(lodestone_grpc_proto GRPC FILES lodestone/v1/service.proto
                LINK lodestone_proto gRPC::grpc++)
