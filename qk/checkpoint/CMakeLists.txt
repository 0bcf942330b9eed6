file(GLOB families CONFIGURE_DEPENDS families/*.cpp)
qkspec_library(checkpoint
  SOURCES archive.cpp architecture.cpp config.cpp model.cpp npy.cpp pickle.cpp safetensors.cpp source.cpp
          tensor.cpp torch.cpp zip.cpp ${families}
  PUBLIC qkspec::support
  PRIVATE qkspec::hub nlohmann_json::nlohmann_json ZLIB::ZLIB)
