add_library(tomolith SHARED src/core/array.c)
target_link_libraries(tomolith PRIVATE tomolith_settings OpenMP::OpenMP_C m)
