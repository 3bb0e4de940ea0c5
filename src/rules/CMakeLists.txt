lodestone_library(lodestone_index)
# Every rule gives its functions the same names.
set_target_properties(lodestone_rules PROPERTIES UNITY_BUILD OFF)
