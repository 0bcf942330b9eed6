qkspec_library(kernels
               PUBLIC qkspec::support)
qkspec_use_highway(qkspec_kernels)
set_target_properties(qkspec_kernels PROPERTIES UNITY_BUILD OFF)  # each file includes itself once a target
