file(GLOB api_sources CONFIGURE_DEPENDS file_*.c job*.c)
# The command links these calls too, as its viewer is their client.
add_library(tomolith_api OBJECT ${api_sources})
target_link_libraries(tomolith_api PUBLIC tomolith_job)
add_library(tomolith_files SHARED $<TARGET_OBJECTS:tomolith_api>)
set_target_properties(tomolith_files PROPERTIES OUTPUT_NAME tomolith-io EXPORT_NAME io
                      INSTALL_RPATH $ORIGIN)
add_library(Tomolith::io ALIAS tomolith_files)
target_link_libraries(tomolith_files PUBLIC tomolith PRIVATE $<BUILD_INTERFACE:tomolith_job>)
target_link_options(tomolith_files PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
tomolith_install_library(tomolith_files tomolith-io)

# The Python package opens it from its own lib/, in the build folder as in a wheel.
set(package_libraries ${PROJECT_BINARY_DIR}/python/tomolith/lib)
add_custom_command(TARGET tomolith_files POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${package_libraries}
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../../../lib/$<TARGET_SONAME_FILE_NAME:tomolith_files>
          ${package_libraries}/$<TARGET_SONAME_FILE_NAME:tomolith_files>)

if(TOMOLITH_HDF5_PLUGINS)
  add_library(tomolith_plugins OBJECT plugins.c)
  find_package(HDF5 REQUIRED COMPONENTS C)
  target_compile_definitions(tomolith_plugins PRIVATE TL_HDF5_PLUGINS="tomolith/hdf5")
  target_link_libraries(tomolith_plugins PRIVATE tomolith_settings HDF5::HDF5)
  target_sources(tomolith_files PRIVATE $<TARGET_OBJECTS:tomolith_plugins>)
  target_sources(tomolith_cli PRIVATE $<TARGET_OBJECTS:tomolith_plugins>)
  file(GLOB plugins ${TOMOLITH_HDF5_PLUGINS}/lib*.so)
  install(PROGRAMS ${plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tomolith/hdf5)
endif()
