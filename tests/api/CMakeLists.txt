# Tests of the public C API. Those that take a device run again on the GPU, or are skipped.
function(tomolith_device_test name)
  tomolith_test(${name} ${ARGN})
  add_test(NAME ${name}_cuda COMMAND ${name} cuda)
  set_tests_properties(${name}_cuda PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

tomolith_test(test_arguments)
tomolith_test(test_center)
tomolith_device_test(test_fbp Threads::Threads)
tomolith_device_test(test_fdk)
tomolith_device_test(test_oct Threads::Threads)
tomolith_device_test(test_operations)
tomolith_device_test(test_projector)
tomolith_device_test(test_sparse)
if(TARGET tomolith_cuda)
  tomolith_test(test_device_arrays CUDA::cudart_static)
endif()
