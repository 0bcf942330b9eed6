qkspec_library(stats SOURCES random.cpp)
