foreach(folder support options table hub checkpoint kernels eig spectra scan toy)
  add_subdirectory(${folder})
endforeach()
