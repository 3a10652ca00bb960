tomolith_test(test_files tomolith_io)
tomolith_test(test_matrix_market tomolith_io)

find_package(HDF5 REQUIRED COMPONENTS C)
tomolith_test(test_host tomolith_files HDF5::HDF5)
target_compile_definitions(test_host PRIVATE
                           SAMPLE="${PROJECT_SOURCE_DIR}/tests/compatibility/version1/scan.h5")

# The pytest files in this folder reach the readers and writers through this program.
add_executable(io_driver io_driver.c io_driver_oct.c io_driver_threads.c)
target_link_libraries(io_driver PRIVATE tomolith_io tomolith_settings Threads::Threads)
