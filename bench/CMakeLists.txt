foreach(folder harness claims report speed)
  add_subdirectory(${folder})
endforeach()
