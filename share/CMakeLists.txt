# The manual, and the man pages and shell completions that are derived from --help.
include(GNUInstallDirs)
install(FILES tenon.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tenon)
install(FILES _tenon DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tenon)

# They are written at install time, so that building never has to run the program.
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    \"${CMAKE_CURRENT_SOURCE_DIR}/manpages\" \"$<TARGET_FILE:tenon>\" \"${CMAKE_CURRENT_BINARY_DIR}/man1\")")
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
endif()
