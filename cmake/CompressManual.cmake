# Run by CPack on the staged files, since Debian wants man pages compressed.
execute_process(COMMAND gzip -9n ${CPACK_TEMPORARY_DIRECTORY}/usr/share/man/man1/qkspec.1
                COMMAND_ERROR_IS_FATAL ANY)
