/* Writing the header of a NumPy .npy file, version 1. It has no room for metadata. */
#include "io/formats/npy/write.h"
#include "io/notes.h"
#include <inttypes.h>

/* A multiple of 64 that holds any shape. The text follows the magic string, version and length. */
enum { HEADER_BYTES = 128, TEXT_BYTES = HEADER_BYTES - 10 };

static tl_status write_header(io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    char text[TEXT_BYTES] = "", header[HEADER_BYTES + 1];
    io_append(text, sizeof text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
              IO_HOST_IS_BIG_ENDIAN ? '>' : '<',
              spec->is_complex ? 'c' : tl_type_name(spec->type)[0],
              tl_type_size(spec->type) * (spec->is_complex ? 2 : 1));
    int64_t shape[TL_MAX_DIMS];
    const int ndim = io_output_shape(spec, shape);
    for (int axis = 0; axis < ndim; axis++)
        io_append(text, sizeof text, "%s%" PRId64, axis ? ", " : "", shape[axis]);
    io_append(text, sizeof text, "%s), }", ndim == 1 ? "," : "");
    snprintf(header, sizeof header, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, TEXT_BYTES, 0, TEXT_BYTES - 1,
             text);
    output->data_offset = HEADER_BYTES;
    return io_write_at(output, 0, header, HEADER_BYTES, error);
}

const io_writer io_npy_writer = {.start = write_header,
                                 .end = write_header,
                                 .traits = {.lacks_metadata = true, .has_time_axis = true}};
