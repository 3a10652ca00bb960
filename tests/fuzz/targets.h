/* The parsers as targets for a fuzzer. A target takes any bytes, and goes on to use what is parsed.
 * It aborts where a promise is broken. */
#ifndef TL_FUZZ_TARGETS_H
#define TL_FUZZ_TARGETS_H

#include "cli/command.h"
#include "core/sizes.h"
#include "io/spectra.h"

/* A zero byte follows the last. */
typedef struct bytes {
    char *data;
    size_t size;
} bytes;

/* Whether the parser took the input. */
typedef bool fuzz_function(bytes input);
fuzz_function fuzz_npy, fuzz_matlab, fuzz_raw, fuzz_imagej, fuzz_zip, fuzz_oct_header, fuzz_angles,
    fuzz_curve, fuzz_vectors, fuzz_indices, fuzz_matrix, fuzz_options, fuzz_config, fuzz_octproz,
    fuzz_xtekct, fuzz_log, fuzz_calibration, fuzz_probe, fuzz_tuning, fuzz_resume;
fuzz_function fuzz_tiff_axes, fuzz_folder, fuzz_fits;
fuzz_function fuzz_pca, fuzz_rx, fuzz_shifts;
fuzz_function fuzz_nifti, fuzz_metaimage, fuzz_zarr, fuzz_zeiss, fuzz_rtk;
fuzz_function fuzz_npz, fuzz_hdf5_chunk, fuzz_dicom;

typedef struct fuzz_target {
    const char *name;
    fuzz_function *run;
    const char *sources; /* patterns under src; their string literals make the dictionary */
} fuzz_target;

/* Ends with an entry whose name is NULL. */
extern const fuzz_target fuzz_targets[];

/* Moves into a new folder under $TMPDIR, which is removed at exit. It holds scan.npy, and the same
 * views as p_0001.tif and so on. */
void fuzz_begin(void);
enum { FUZZ_VIEWS = 4, FUZZ_ROWS = 4, FUZZ_COLUMNS = 6 };

bool fuzz_run(const fuzz_target *target, const void *data, size_t size);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "broken: %s\n", #condition), abort()))

/* Pass this to a call, and its status to succeeds(), which requires a message of a failure. */
extern tl_error fuzz_error;
bool succeeds(tl_status status);

/* Cuts `*rest` at its first `mark`, and gives what is before that. Form feeds separate files. */
bytes cut_at(bytes *rest, char mark);

/* Gives `name`. */
const char *saved_as(const char *name, bytes content);

/* Whether the bytes would go to HDF5, libtiff, libpng or matio, which have fuzzers of their own. */
bool is_foreign(bytes input);

/* Each reads all of it, unless that is more than a few MiB. */
bool read_array_file(const char *path, const io_hints *hints);
bool read_recording(const char *path, const io_spectra_hints *hints);

/* Reads the flags, up to a NULL, as the command does; then calls `act`, and makes the summary. */
bool run_with_flags(const command *which, tl_status (*act)(invocation *call, tl_error *error),
                    char **arguments);

#endif
