# The Python package, importable from python/ in the build folder. It uses none of Python's own C
# API, so one build serves every version of Python.
foreach(candidate ${Python_EXECUTABLE} ${PROJECT_BINARY_DIR}/venv/bin/python python3 /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import cffi" RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(python ${candidate})
    break()
  endif()
endforeach()
if(NOT python AND SKBUILD)
  message(FATAL_ERROR "Building the Python package needs cffi")
elseif(NOT python)
  message(STATUS "No Python with cffi was found: building without the Python package")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/tomolith)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tomolith/*.h)
file(GLOB modules CONFIGURE_DEPENDS tomolith/*.py tomolith/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/_declarations.py initializers.c
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/declare.py ${CMAKE_C_COMPILER}
          ${PROJECT_SOURCE_DIR}/include ${package}/_declarations.py initializers.c
  DEPENDS declare.py ${headers} COMMENT "Deriving Python's declarations from the headers" VERBATIM)

# The package opens this library, and reaches libtomolith through it.
add_library(tomolith_python MODULE initializers.c)
target_link_libraries(tomolith_python PRIVATE tomolith)
target_link_options(tomolith_python PRIVATE LINKER:--no-as-needed)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_PREFIX}/tomolith ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tomolith_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/${libraries}" EXPORT_COMPILE_COMMANDS OFF)

if(SKBUILD)
  install(TARGETS tomolith_python LIBRARY DESTINATION tomolith)
  install(FILES ${modules} ${package}/_declarations.py DESTINATION tomolith)
endif()
