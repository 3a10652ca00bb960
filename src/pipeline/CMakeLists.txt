# An archive, from which libtomolith-io takes what opens an input.
file(GLOB_RECURSE pipeline_sources CONFIGURE_DEPENDS *.c)
add_library(tomolith_pipeline STATIC ${pipeline_sources})
target_link_libraries(tomolith_pipeline PUBLIC tomolith_io tomolith_settings OpenMP::OpenMP_C
                      Threads::Threads m)
# Lets the loops that round and clamp be vectorized.
set_source_files_properties(ct/volume_values.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# The table of options leaves out the fields that an option does not need.
set_source_files_properties(invocation/options.c PROPERTIES
                            COMPILE_OPTIONS -Wno-missing-field-initializers)
