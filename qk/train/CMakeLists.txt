# The arithmetic of a step, and around it all that a run needs.
set(step data/paper_streams.cpp data/text_files.cpp folded.cpp optimiser.cpp parameters.cpp pass.cpp
         penalty.cpp trainer.cpp data/task.cpp head_columns.cpp task_source.cpp)
qkspec_library(train_step
  SOURCES ${step}
  PUBLIC qkspec::kernels qkspec::schema
  PRIVATE qkspec::spectra qkspec::stats)

file(GLOB_RECURSE rest RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM rest ${step})
qkspec_library(train COLD
  SOURCES ${rest}
  PUBLIC qkspec::train_step
  PRIVATE qkspec::options qkspec::stats nlohmann_json::nlohmann_json OpenSSL::Crypto
          PkgConfig::sentencepiece)
target_compile_definitions(qkspec_train PRIVATE QKSPEC_SENTENCEPIECE="${sentencepiece_VERSION}")
