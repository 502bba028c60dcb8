# cpack runs this on the staged files, to put them as Debian has them.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

file(WRITE ${share}/doc/brig/copyright
    "Copyright ${CPACK_PACKAGE_CONTACT}\n\n"
    "brig is under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0.\n")

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)

# Whatever the umask of the build was.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
