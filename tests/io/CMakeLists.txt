tomolith_test(test_files tomolith_io)
tomolith_test(test_matrix_market tomolith_io)

# The pytest files in this folder reach the readers and writers through this program.
add_executable(io_driver io_driver.c io_driver_oct.c io_driver_threads.c)
target_link_libraries(io_driver PRIVATE tomolith_io tomolith_settings Threads::Threads)
