# All but main() is an archive, which the fuzz targets link too.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM command_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(tomolith_commands STATIC ${command_sources})
target_link_libraries(tomolith_commands PUBLIC tomolith_job PRIVATE tomolith_api tomolith_viewer)

add_executable(tomolith_cli main.c)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tomolith_cli PROPERTIES OUTPUT_NAME tomolith
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH $ORIGIN/${lib_from_bin})
target_link_libraries(tomolith_cli PRIVATE tomolith_commands)
install(TARGETS tomolith_cli)

# The program writes its own manual pages and shell completion.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${share}/man/man1/tomolith.1 DEPENDS tomolith_cli
                     COMMAND tomolith_cli --write-share ${share} VERBATIM)
  add_custom_target(tomolith_share ALL DEPENDS ${share}/man/man1/tomolith.1)
  install(DIRECTORY ${share}/man/ TYPE MAN)
  install(DIRECTORY ${share}/ TYPE DATA PATTERN man EXCLUDE)
endif()
