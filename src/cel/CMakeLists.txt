pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
lodestone_library(lodestone_base PkgConfig::RE2)
