/* Targets for the formats of volumes, and for RTK's geometry. An input that could name a file
 * elsewhere is passed over. */
#include "io/paths.h"
#include "io/sink.h"
#include "io/source.h"
#include "targets.h"
#include <sys/stat.h>

bool fuzz_nifti(bytes input) {
    return !is_foreign(input) &&
           read_array_file(saved_as("input.nii", input), &(io_hints){.takes_complex = true});
}

/* The header, and then the files 0.raw and 1.raw. */
bool fuzz_metaimage(bytes input) {
    const bytes header = cut_at(&input, '\f');
    saved_as("0.raw", cut_at(&input, '\f'));
    saved_as("1.raw", input);
    return !is_foreign(header) && !strchr(header.data, '/') &&
           read_array_file(saved_as("input.mha", header), &(io_hints){.takes_complex = true});
}

/* The group's attributes, the array's description, and its first chunk. */
bool fuzz_zarr(bytes input) {
    const bytes group = cut_at(&input, '\f'), array = cut_at(&input, '\f');
    const bool is_version_3 = strstr(array.data, "node_type");
    if (strpbrk(group.data, "/\\") || strstr(group.data, ".."))
        return false;
    io_remove_tree("input.zarr");
    REQUIRE(mkdir("input.zarr", 0700) == 0 && mkdir("input.zarr/0", 0700) == 0);
    saved_as("input.zarr/.zgroup", (bytes){"{}", 2});
    saved_as(is_version_3 ? "input.zarr/zarr.json" : "input.zarr/.zattrs", group);
    saved_as(is_version_3 ? "input.zarr/0/zarr.json" : "input.zarr/0/.zarray", array);
    saved_as(is_version_3 ? "input.zarr/0/c.0.0.0" : "input.zarr/0/0.0.0", input);
    io_file *file;
    /* Absent chunks take no room, so a few bytes could ask for gigabytes. */
    const bool is_open = succeeds(io_open("input.zarr", NULL, &file, &fuzz_error));
    const bool is_small =
        is_open && file->data->scratch_bytes < TL_MIB && io_stack_bytes(file->data) < TL_MIB / 64;
    io_close(file);
    return is_small && read_array_file("input.zarr", NULL);
}

bool fuzz_zeiss(bytes input) {
    return !is_foreign(input) && read_array_file(saved_as("input.txrm", input), NULL);
}

/* What was read is written again, as its patient and its geometry go into the new headers. */
static void rewrite_dicom(const io_file *file) {
    const io_stack *data = file->data;
    io_output_spec spec = {TL_U8,
                           3,
                           data->frames,
                           1,
                           1,
                           .metadata = file->metadata,
                           .replace = true,
                           .scan = file->scan.is_scan ? &file->scan : NULL};
    memcpy(spec.spacing_mm, file->spacing_mm, sizeof spec.spacing_mm);
    io_output *output;
    if (succeeds(io_create("output.dcm", &spec, &output, &fuzz_error)))
        succeeds(io_write(output, "x", 1, &fuzz_error));
    io_output_close(output);
}

/* The files of a folder, one after another. They are binary, so a longer mark separates them. */
bool fuzz_dicom(bytes input) {
    static const char mark[] = "\fNEXT\f";
    io_remove_tree("series");
    REQUIRE(mkdir("series", 0700) == 0);
    for (char name[] = "series/a"; name[sizeof name - 2] <= 'h'; name[sizeof name - 2]++) {
        const char *end = memmem(input.data, input.size, mark, strlen(mark));
        const size_t size = end ? (size_t)(end - input.data) : input.size;
        saved_as(name, (bytes){input.data, size});
        if (!end)
            break;
        input = (bytes){input.data + size + strlen(mark), input.size - size - strlen(mark)};
    }
    io_file *file;
    const io_hints hints = {.threads = 1};
    if (!succeeds(io_open("series", &hints, &file, &fuzz_error)))
        return false;
    rewrite_dicom(file);
    io_close(file);
    return read_array_file("series", &hints);
}

static tl_status describe_scan(invocation *call, tl_error *error) {
    TL_TRY(info_command.run(call, error));
    return json_object_get(call->line.work.results, "scan-kind")
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_DATA, "the scan has no geometry");
}

bool fuzz_rtk(bytes input) {
    saved_as("input.xml", input);
    return !is_foreign(input) &&
           run_with_flags(
               &info_command, describe_scan,
               (char *[]){"info", "scan.npy", "--vectors=input.xml", "--pixel=2", "--json", NULL});
}
