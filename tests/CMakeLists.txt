pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# tomolith_test(NAME [LIBRARY...]) builds NAME.c and registers it. Exit status 77 means skipped.
function(tomolith_test name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tomolith tomolith_settings PkgConfig::CMOCKA m ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

add_subdirectory(api)
add_subdirectory(oct_library)
add_subdirectory(probe_library)
if(TOMOLITH_CLI)
  add_subdirectory(io)
  add_subdirectory(fuzz)
endif()
