qkspec_library(hub COLD PUBLIC qkspec::support PRIVATE CURL::libcurl)
