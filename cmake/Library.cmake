# The compute library. It links no file-format library.
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f>=3.3.9)
find_library(FFTW_THREADS fftw3f_threads HINTS ${FFTW_LIBRARY_DIRS} REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     src/core/*.c src/ct/*.c src/oct/*.c src/ops/*.c src/probe/*.c src/cpu/*.c src/verify/*.c)
set(vector_sources ${PROJECT_SOURCE_DIR}/src/cpu/backproject/tile_kernels.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/cone/tile.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/helix/tile.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/hierarchical/merge.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/adjoint/helix_direction.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/fourier/stages.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/rings/stages.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/oct_volume/stages.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/projector/band.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/projector/upright.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/oct/join.c
                   ${PROJECT_SOURCE_DIR}/src/cpu/oct/line.c)
set(thread_sources ${PROJECT_SOURCE_DIR}/src/core/parallel.c ${PROJECT_SOURCE_DIR}/src/core/workers.c)
list(REMOVE_ITEM library_sources ${vector_sources} ${thread_sources})
# Without this, the compiler does not vectorize a loop that divides after a comparison.
set_source_files_properties(src/cpu/ops/descent.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

# The library does not export its parallel loops, so the file formats and jobs link them too. Workers
# outlive a call, so a library that holds them must stay loaded.
add_library(tomolith_threads STATIC ${thread_sources})
target_link_libraries(tomolith_threads PRIVATE tomolith_settings OpenMP::OpenMP_C Threads::Threads)
target_link_options(tomolith_threads INTERFACE LINKER:-z,nodelete)

add_library(tomolith SHARED ${library_sources})
add_library(Tomolith::tomolith ALIAS tomolith)
target_include_directories(tomolith PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(tomolith PRIVATE TL_CUDA_MODULE="tomolith/cuda.so")
target_link_libraries(tomolith PRIVATE $<BUILD_INTERFACE:tomolith_settings>
                      $<BUILD_INTERFACE:tomolith_threads> ${FFTW_THREADS}
                      PkgConfig::FFTW OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)

# Clang's "fast" may fuse products in one unrolling of a loop and not in another, and the size of a
# batch would then change bits. GCC's "on" fuses none.
set(contraction $<IF:$<C_COMPILER_ID:GNU>,fast,on>)

# The vector kernels are compiled once for each instruction set, and chosen at run time.
function(tomolith_instruction_set name)
  add_library(tomolith_${name} OBJECT ${vector_sources})
  target_compile_definitions(tomolith_${name} PRIVATE TL_ISA=${name})
  target_compile_options(tomolith_${name} PRIVATE -ffp-contract=${contraction} -fopenmp-simd -fno-trapping-math ${ARGN})
  target_link_libraries(tomolith_${name} PRIVATE tomolith_settings)
  target_sources(tomolith PRIVATE $<TARGET_OBJECTS:tomolith_${name}>)
endfunction()

tomolith_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tomolith_instruction_set(avx2 -mavx2 -mfma)
  tomolith_instruction_set(avx512 -mavx512f -mfma)
endif()

tomolith_install_library(tomolith tomolith)
