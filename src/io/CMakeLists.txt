find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET GLOBAL libtiff-4>=4.5 libpng matio inih libzip expat zlib)
pkg_check_modules(BLOSC REQUIRED IMPORTED_TARGET blosc)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

add_library(tomolith_io STATIC
  angles.c array_lines.c binned.c bruker.c bytes.c calibration_file.c catalog.c column_major.c columns.c config.c
  curve.c dxchange.c folder.c folder_listing.c hdf5_file.c hdf5_objects.c hdf5_stack.c
  hdf5_storage.c index_list.c matlab.c matlab5.c matlab5_check.c matrix_market.c metadata.c npy.c octproz.c output.c
  nexus.c nexus_layout.c nexus_units.c picked.c staged.c tiff_description.c hdf5_map.c hdf5_map_read.c staged_pass.c
  png_file.c probe_file.c raw.c raw_lines.c reader.c spectra.c stack.c table.c text.c
  thorlabs.c thorlabs_frames.c thorlabs_header.c thorlabs_lines.c tiff_file.c tiff_page.c
  nikon.c scanner_keys.c scanner_names.c scanner_scan.c vectors.c write_hdf5.c write_npy.c write_png.c write_tiff.c writer.c)
target_link_libraries(tomolith_io PUBLIC tomolith PkgConfig::JANSSON
                      PRIVATE tomolith_settings PkgConfig::FORMATS HDF5::HDF5 OpenMP::OpenMP_C m)
target_compile_definitions(tomolith_io PRIVATE H5_USE_110_API)

target_sources(tomolith_io PRIVATE
  input_files.c output_folder.c output_frames.c pyramid.c write_nifti.c write_tiff_folder.c write_zarr.c)
target_include_directories(tomolith_io SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(tomolith_io PRIVATE PkgConfig::BLOSC ${NIFTI_LIBRARY})

# Debian's inih lets a program raise its limit of 200 characters a line; other builds fix it.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::FORMATS)
check_symbol_exists(ini_max_line ini.h TOMOLITH_INI_MAX_LINE)
if(TOMOLITH_INI_MAX_LINE)
  target_compile_definitions(tomolith_io PRIVATE TOMOLITH_INI_MAX_LINE)
endif()
