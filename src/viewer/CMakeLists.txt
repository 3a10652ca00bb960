# The viewer is built where libmicrohttpd is found. The command and libtomolith-io both hold it.
option(TOMOLITH_VIEWER "Build the viewer where libmicrohttpd is found" ON)
pkg_check_modules(MICROHTTPD IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.71)
add_library(tomolith_viewer OBJECT)
target_link_libraries(tomolith_viewer PUBLIC tomolith_job)
target_link_libraries(tomolith_files PRIVATE $<BUILD_INTERFACE:tomolith_viewer>)
if(NOT TOMOLITH_VIEWER OR NOT MICROHTTPD_FOUND)
  target_sources(tomolith_viewer PRIVATE absent.c)
  return()
endif()

file(GLOB viewer_sources CONFIGURE_DEPENDS *.c)
list(FILTER viewer_sources EXCLUDE REGEX /absent\\.c$)
target_link_libraries(tomolith_viewer PUBLIC PkgConfig::MICROHTTPD)

# The files of the page are compiled in, with a list of their names.
include(${PROJECT_SOURCE_DIR}/cmake/Texts.cmake)
file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
tomolith_add_texts(tomolith_viewer ${page_files})
foreach(path ${page_files})
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER text_of_${name} symbol)
  string(APPEND texts "extern const char ${symbol}[];\n")
  string(APPEND rows "{\"${name}\", ${symbol}}, ")
endforeach()
file(CONFIGURE OUTPUT page_files.c @ONLY CONTENT
     "#include \"viewer/page_files.h\"\n@texts@const page_file page_files[] = {@rows@{0}};\n")
target_sources(tomolith_viewer PRIVATE ${viewer_sources} ${CMAKE_CURRENT_BINARY_DIR}/page_files.c)
