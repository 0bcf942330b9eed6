qkspec_library(hub SOURCES download.cpp http.cpp hub.cpp PUBLIC qkspec::support PRIVATE CURL::libcurl)
