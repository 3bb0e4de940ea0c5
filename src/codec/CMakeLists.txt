lodestone_library(lodestone_base lodestone_proto PkgConfig::YAML)
