# Tests of the probe: its experiments, the caller's indices, and what it does on a faulty device.
foreach(name test_probe_experiments test_probe_indices test_probe_faults)
  tomolith_test(${name})
endforeach()

foreach(name test_probe_experiments test_probe_indices)
  add_test(NAME ${name}_cuda COMMAND ${name} cuda)
  set_tests_properties(${name}_cuda PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
