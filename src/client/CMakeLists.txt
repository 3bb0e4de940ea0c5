lodestone_library(lodestone_model CURL::libcurl)
