foreach(folder harness claims report)
  add_subdirectory(${folder})
endforeach()
