# Installs into a scratch prefix, then uses the program and the solver from there.
set(scratch ${BINARY}/install-test)
file(REMOVE_RECURSE ${scratch})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${BINARY} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect pattern)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "expected ${pattern} in: ${output}")
  endif()
endfunction()

run(${CMAKE_COMMAND} --install ${BINARY} --prefix ${scratch}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/solver -B ${scratch}/example -DCMAKE_PREFIX_PATH=${scratch}/prefix)
run(${CMAKE_COMMAND} --build ${scratch}/example)
run(${scratch}/example/solver_example)
expect("\\(0,2\\) \\(0,-2\\) \\(3,0\\) \\(5,0\\)")
expect("U = 17, p = 0.0555556")  # 7 of the 126 splits

# Without its own copy of the record it has nothing to judge, which shows that it reads that copy.
set(judge ${scratch}/prefix/bin/qkspec reproduce --claim rerouting --evidence own --preview)
run(${judge})
expect("5 seeds")  # "15 seeds", or some of them
run(${scratch}/prefix/bin/qkspec measure --claim ginibre-null --list)
expect("heads/gpt2.csv scan")
file(REMOVE_RECURSE ${scratch}/prefix/share/qkspec/record)
run(${judge})
expect("not-run")
