qkspec_library(plan COLD PUBLIC qkspec::scan qkspec::train PRIVATE qkspec::hub qkspec::options)
