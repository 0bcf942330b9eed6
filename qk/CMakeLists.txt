foreach(folder support options table hub checkpoint kernels eig spectra forward scan toy)
  add_subdirectory(${folder})
endforeach()
