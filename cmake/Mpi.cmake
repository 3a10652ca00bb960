# The MPI module, which the command line opens under a launch with several ranks.
find_package(MPI 3.0 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "MPI was not found: the command line will run as one process")
  return()
endif()
add_library(tomolith_mpi MODULE src/mpi/module.c)
set_target_properties(tomolith_mpi PROPERTIES PREFIX "" OUTPUT_NAME mpi
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tomolith INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(tomolith_mpi PRIVATE tomolith_settings MPI::MPI_C)
add_dependencies(tomolith_cli tomolith_mpi)
install(TARGETS tomolith_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tomolith)
