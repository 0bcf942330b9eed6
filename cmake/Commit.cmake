# Run at every build: writes the commit and a digest of the libraries' sources to OUTPUT, touching
# the file only when they change.
# Results and the record are left out of "dirty", since the program itself writes them.
execute_process(COMMAND git -C ${SOURCE} rev-parse --short=12 HEAD
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit OR NOT EXISTS ${SOURCE}/.git)
  set(commit unknown)
else()
  execute_process(COMMAND git -C ${SOURCE} status --porcelain -- stats qk bench cli cmake
                  OUTPUT_VARIABLE changes ERROR_QUIET)
  if(changes)
    string(APPEND commit -dirty)
  endif()
endif()
file(GLOB_RECURSE sources ${SOURCE}/stats/* ${SOURCE}/qk/* ${SOURCE}/cmake/Options.cmake)
foreach(source ${sources})
  file(SHA256 ${source} one)
  string(SHA256 digest "${digest}${one}")
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT}
     CONTENT "#define QKSPEC_COMMIT \"${commit}\"\n#define QKSPEC_SOURCES \"${digest}\"\n")
