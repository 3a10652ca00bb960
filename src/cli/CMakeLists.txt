file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.c ../pipeline/*.c)
add_executable(tomolith_cli ${command_sources})
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tomolith_cli PROPERTIES OUTPUT_NAME tomolith
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      INSTALL_RPATH $ORIGIN/${lib_from_bin})
target_link_libraries(tomolith_cli PRIVATE tomolith_io tomolith_settings m)
# The table of options leaves out the fields that an option does not need.
set_source_files_properties(options.c PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
install(TARGETS tomolith_cli)
