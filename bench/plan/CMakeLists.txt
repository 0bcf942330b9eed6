qkspec_library(plan COLD PUBLIC qkspec::scan qkspec::toy PRIVATE qkspec::hub)
