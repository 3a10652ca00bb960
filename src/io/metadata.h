/* The JSON object that Tomolith stores in the files it writes. */
#ifndef TL_IO_METADATA_H
#define TL_IO_METADATA_H

#include "io/file.h"
#include "io/sink/spec.h"

/* The name of the HDF5 attribute, the PNG text chunk and the line of the TIFF description. */
#define IO_METADATA_KEY "tomolith"

/* The member that holds io_scan_text(), or the repeats of an OCT recording. */
#define IO_SCAN_KEY "scan"

/* The member that holds the patient and the study of a DICOM input. It goes into the attributes of
 * a DICOM output, where anonymizers find it, and is never stored as metadata. */
#define IO_PATIENT_KEY "dicom"

/* Gives an output the patient of its input, if that has one. */
void io_carry_patient(json_t *metadata, const json_t *input_metadata);

/* The spec's metadata and scan as one line of ASCII without '=', to be freed. */
tl_status io_metadata_text(const char *path, const io_output_spec *spec, char **text,
                           tl_error *error);

/* For a place in a file where other programs keep text too. */
bool io_may_be_metadata(const char *text);

/* Fills in the file's metadata from the object at the start of `text`. Metadata that
 * cannot be used only earns a note, as the pixels do not depend on it. */
void io_take_metadata(io_file *file, const char *path, const char *text);

#endif
