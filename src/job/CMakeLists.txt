# Jobs and their reports are an archive, which the command line and libtomolith-io both link.
file(GLOB_RECURSE job_sources CONFIGURE_DEPENDS *.c ../report/*.c)
list(FILTER job_sources EXCLUDE REGEX /job/api/)
pkg_check_modules(CMINPACK REQUIRED IMPORTED_TARGET GLOBAL cminpack)
add_library(tomolith_job STATIC ${job_sources})
target_link_libraries(tomolith_job PUBLIC tomolith_io tomolith_settings OpenMP::OpenMP_C
                      PkgConfig::CMINPACK Threads::Threads ${CMAKE_DL_LIBS} m)
# Lets the loops that round and clamp be vectorized.
set_source_files_properties(ct/volume_values.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# The table of options leaves out the fields that an option does not need.
set_source_files_properties(options/options.c PROPERTIES
                            COMPILE_OPTIONS -Wno-missing-field-initializers)
# The probe shows a recorded run where there is no GPU, and its report holds the CUDA examples.
include(${PROJECT_SOURCE_DIR}/cmake/Texts.cmake)
file(GLOB cuda_examples ${PROJECT_SOURCE_DIR}/examples/cuda/*.cu)
tomolith_add_texts(tomolith_job ${CMAKE_CURRENT_SOURCE_DIR}/probe/h100.json ${cuda_examples})
