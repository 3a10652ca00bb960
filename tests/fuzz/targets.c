/* The table of targets, and what they share. */
#include "targets.h"
#include "core/sizes.h"
#include "io/paths.h"
#include "io/sink.h"
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

const fuzz_target fuzz_targets[] = {
    {"npy", fuzz_npy, "io/formats/npy/header.c"},
    {"npz", fuzz_npz, "io/formats/npy/header.c io/formats/npz/npz.c"},
    {"hdf5-chunk", fuzz_hdf5_chunk, "io/formats/hdf5/filters.c"},
    {"matlab", fuzz_matlab, "io/formats/common/catalog.c"},
    {"raw", fuzz_raw, "io/formats/raw/raw.c"},
    {"imagej", fuzz_imagej, "io/formats/tiff/description.c io/metadata.c job/options/table.h"},
    {"tiff-axes", fuzz_tiff_axes, "io/formats/tiff/description.c io/formats/tiff/ome.c"},
    {"folder", fuzz_folder,
     "io/formats/folder/marks.c io/formats/folder/columns.c io/text/words.h"},
    {"fits", fuzz_fits, "io/formats/fits/*.c"},
    {"nifti", fuzz_nifti, "io/formats/nifti/read.c io/placement.h"},
    {"metaimage", fuzz_metaimage, "io/formats/metaimage/*.[ch]"},
    {"zarr", fuzz_zarr, "io/formats/zarr/array.c io/formats/zarr/multiscales.c"},
    {"zeiss", fuzz_zeiss, "io/formats/zeiss/*.c"},
    {"dicom", fuzz_dicom, "io/formats/dicom/*.[ch]"},
    {"rtk", fuzz_rtk, "io/formats/rtk/rtk.c"},
    {"zip", fuzz_zip, "io/formats/thorlabs/*.c"},
    {"oct-header", fuzz_oct_header, "io/formats/thorlabs/*.c"},
    {"angles", fuzz_angles, "io/text/table*.c io/text/angles.c io/text/words.h"},
    {"curve", fuzz_curve, "io/text/table*.c io/text/curve.c io/raw_curve.c"},
    {"vectors", fuzz_vectors, "io/text/table*.c"},
    {"shifts", fuzz_shifts, "io/text/table*.c io/shifts.c"},
    {"indices", fuzz_indices, "io/text/table*.c io/text/indices.c"},
    {"matrix", fuzz_matrix, "io/text/matrix_market.c"},
    {"options", fuzz_options, "job/options/*.[ch]"},
    {"config", fuzz_config, "io/text/ini.c job/options/table.h"},
    {"octproz", fuzz_octproz, "io/text/octproz.c"},
    {"xtekct", fuzz_xtekct, "io/formats/nikon/nikon.c io/formats/common/scanner_names.c"},
    {"log", fuzz_log, "io/formats/bruker/*.c io/formats/common/scanner_names.c"},
    {"pca", fuzz_pca, "io/formats/phoenix/phoenix.c"},
    {"rx", fuzz_rx, "io/formats/rx/*.[ch]"},
    {"calibration", fuzz_calibration, "io/records/calibration.c"},
    {"probe", fuzz_probe, "io/records/probe_results.c report/chart/markup.c"},
    {"tuning", fuzz_tuning, "core/tuning_cache.c"},
    {"resume", fuzz_resume, "job/checkpoint/*.c"},
    {NULL, NULL, NULL}};

tl_error fuzz_error;
static char scratch[PATH_MAX];

bool succeeds(tl_status status) {
    REQUIRE(status == TL_OK || *fuzz_error.message);
    fuzz_error = (tl_error){0};
    return status == TL_OK;
}

static void write_views(const char *name, int64_t views) {
    uint16_t counts[FUZZ_VIEWS * FUZZ_ROWS * FUZZ_COLUMNS];
    for (int i = 0; i < TL_COUNT(counts); i++)
        counts[i] = i % FUZZ_COLUMNS == FUZZ_COLUMNS / 2 ? 20000 : 60000;
    const io_output_spec spec = {.type = TL_U16,
                                 .ndim = views > 1 ? 3 : 2,
                                 .frames = views,
                                 .rows = FUZZ_ROWS,
                                 .columns = FUZZ_COLUMNS};
    io_output *output;
    REQUIRE(io_create(name, &spec, &output, NULL) == TL_OK &&
            io_write(output, counts, views, NULL) == TL_OK && io_commit(output, NULL) == TL_OK);
    io_output_close(output);
}

static void remove_scratch(void) {
    io_remove_tree(scratch);
}

void fuzz_begin(void) {
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/tomolith-fuzz-XXXXXX", temporary ? temporary : "/tmp");
    /* One level down, as a scanner's projections are also looked for in the folder above. */
    REQUIRE(mkdtemp(scratch) && atexit(remove_scratch) == 0 && chdir(scratch) == 0 &&
            mkdir("scan", 0700) == 0 && chdir("scan") == 0);
    REQUIRE(setenv("XDG_CACHE_HOME", scratch, 1) == 0);
    write_views("scan.npy", FUZZ_VIEWS);
    for (int view = 1; view <= FUZZ_VIEWS; view++) {
        char name[32];
        snprintf(name, sizeof name, "p_%04d.tif", view);
        write_views(name, 1);
        /* Bruker's sub-scans and tiles. */
        static const char *const parts[] = {"~00", "~01", "_Left", "_Right"};
        for (int i = 0; i < TL_COUNT(parts); i++) {
            snprintf(name, sizeof name, "q%s%04d.tif", parts[i], view);
            write_views(name, 1);
        }
    }
}

bool fuzz_run(const fuzz_target *target, const void *data, size_t size) {
    const bytes copy = {calloc(size + 1, 1), size};
    REQUIRE(copy.data);
    memcpy(copy.data, data, size);
    const bool is_taken = target->run(copy);
    free(copy.data);
    return is_taken;
}

bytes cut_at(bytes *rest, char mark) {
    const char *end = memchr(rest->data, mark, rest->size);
    const bytes part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    const size_t used = part.size + (end != NULL);
    part.data[part.size] = 0;
    *rest = (bytes){rest->data + used, rest->size - used};
    return part;
}

const char *saved_as(const char *name, bytes content) {
    FILE *file = fopen(name, "we");
    REQUIRE(file && fwrite(content.data, 1, content.size, file) == content.size &&
            fclose(file) == 0);
    return name;
}

bool is_foreign(bytes input) {
    static const char *const starts[] = {"II", "MM", "\x89PNG", "MATLAB"};
    for (int i = 0; i < TL_COUNT(starts); i++)
        if (strncmp(input.data, starts[i], strlen(starts[i])) == 0)
            return true;
    return memmem(input.data, input.size, "\x89HDF", 4);
}

bool run_with_flags(const command *which, tl_status (*act)(invocation *call, tl_error *error),
                    char **arguments) {
    invocation call;
    int count = 0;
    while (arguments[count])
        count++;
    optind = 0;
    const bool has_begun = succeeds(invocation_begin(&call, which, count, arguments, &fuzz_error));
    const bool is_taken = has_begun && (!act || succeeds(act(&call, &fuzz_error)));
    json_decref(has_begun ? job_summary(&call.line.work) : NULL);
    invocation_end(&call);
    return is_taken;
}
