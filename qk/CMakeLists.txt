foreach(folder support table kernels eig spectra toy)
  add_subdirectory(${folder})
endforeach()
