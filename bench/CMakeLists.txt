foreach(folder plan evidence harness report claims speed)
  add_subdirectory(${folder})
endforeach()
