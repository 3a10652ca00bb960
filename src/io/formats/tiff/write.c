/* Writing a TIFF stack as ImageJ does. ImageJ needs all planes in one run, which libtiff cannot lay
 * out, as it puts each directory after its page.
 *
 * Layout: the header, the first directory, the description, the planes, and the other directories.
 * Those are left out past 4 GB, where offsets cannot reach them and images=N counts the planes. */
#include "io/formats/tiff/write.h"
#include "io/metadata.h"
#include "io/notes.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tiff.h>

typedef struct tiff_entry {
    uint16_t tag, type;
    uint32_t count;
    union {
        uint32_t as_long;
        uint16_t as_short;
    };
} tiff_entry;

#define LONG_ENTRY(tag, value) \
    { tag, TIFF_LONG, 1, .as_long = (uint32_t)(value) }
#define SHORT_ENTRY(tag, value) \
    { tag, TIFF_SHORT, 1, .as_short = (uint16_t)(value) }

typedef struct tiff_start {
    TIFFHeaderClassic header;
    uint32_t resolutions[2][2]; /* pixels in a unit along x and y, as fractions */
    uint16_t rgba_bits[4];
} tiff_start;

enum {
    MAX_ENTRIES = 14,
    DIRECTORY_BYTES = 2 + MAX_ENTRIES * sizeof(tiff_entry) + 4,
    DESCRIPTION_OFFSET = sizeof(tiff_start) + DIRECTORY_BYTES,
    PAGE_ALIGNMENT = 64,
    COUNT_ROOM = 40, /* for the digits that an open count of frames adds to the description */
};

/* Only the first directory has a description. */
static tl_status write_directory(const io_output *output, int64_t frame, int64_t description_bytes,
                                 int64_t offset, uint32_t next_offset, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    const bool is_rgba = spec->is_rgba;
    const tiff_entry gray_bits = SHORT_ENTRY(TIFFTAG_BITSPERSAMPLE, 8 * tl_type_size(spec->type) *
                                                                        (spec->is_complex ? 2 : 1));
    const tiff_entry rgba_bits = {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 4,
                                  .as_long = offsetof(tiff_start, rgba_bits)};
    const tiff_entry alpha = SHORT_ENTRY(TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_UNASSALPHA);
    const tiff_entry format =
        SHORT_ENTRY(TIFFTAG_SAMPLEFORMAT, spec->is_complex       ? SAMPLEFORMAT_COMPLEXIEEEFP
                                          : spec->type == TL_F32 ? SAMPLEFORMAT_IEEEFP
                                          : spec->type == TL_I16 ? SAMPLEFORMAT_INT
                                                                 : SAMPLEFORMAT_UINT);
    const tiff_entry entries[MAX_ENTRIES] = {
        LONG_ENTRY(TIFFTAG_IMAGEWIDTH, spec->columns),
        LONG_ENTRY(TIFFTAG_IMAGELENGTH, spec->rows),
        is_rgba ? rgba_bits : gray_bits,
        SHORT_ENTRY(TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        SHORT_ENTRY(TIFFTAG_PHOTOMETRIC, is_rgba ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK),
        {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description_bytes, .as_long = DESCRIPTION_OFFSET},
        LONG_ENTRY(TIFFTAG_STRIPOFFSETS, output->data_offset + frame * output->frame_bytes),
        SHORT_ENTRY(TIFFTAG_SAMPLESPERPIXEL, is_rgba ? 4 : 1),
        LONG_ENTRY(TIFFTAG_ROWSPERSTRIP, spec->rows),
        LONG_ENTRY(TIFFTAG_STRIPBYTECOUNTS, output->frame_bytes),
        {TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, .as_long = offsetof(tiff_start, resolutions[0])},
        {TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, .as_long = offsetof(tiff_start, resolutions[1])},
        SHORT_ENTRY(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE),
        is_rgba ? alpha : format,
    };
    char directory[DIRECTORY_BYTES] = {0}, *end = directory + sizeof(uint16_t);
    uint16_t count = 0;
    for (int i = 0; i < MAX_ENTRIES; i++)
        if (entries[i].count) {
            end = mempcpy(end, &entries[i], sizeof entries[i]);
            count++;
        }
    memcpy(directory, &count, sizeof count);
    memcpy(end, &next_offset, sizeof next_offset);
    return io_write_at(output, offset, directory, sizeof directory, error);
}

/* ImageJ reads both parts as signed, so they stay below 2^31. */
static void set_resolution(uint32_t fraction[2], double spacing_mm) {
    if (!(spacing_mm > 0))
        spacing_mm = 1;
    const double pixels = spacing_mm <= 1 ? 1e9 : fmax(1, round(1e9 / spacing_mm));
    fraction[0] = (uint32_t)pixels;
    fraction[1] = (uint32_t)fmin(fmax(1, round(pixels * spacing_mm)), INT32_MAX);
}

static tl_status describe_stack(const io_output *output, char **description, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    const size_t size = strlen(output->metadata) + 320;
    TL_TRY(TL_NEW(*description, (int64_t)size, output->path, error));
    io_append(*description, size, "ImageJ=1.11a\nimages=%" PRId64 "\nslices=%" PRId64 "\n",
              spec->frames, io_volume_frames(spec));
    if (spec->volumes)
        io_append(*description, size, "frames=%" PRId64 "\nhyperstack=true\n", spec->volumes);
    /* The unit of the columns holds for each axis that does not name its own. */
    const char *units[3];
    for (int axis = 0; axis < 3; axis++)
        units[axis] = spec->spacing_mm[axis] > 0 ? "mm" : "pixel";
    if (spec->spacing_mm[0] > 0 || spec->spacing_mm[1] > 0 || spec->spacing_mm[2] > 0)
        io_append(*description, size, "unit=%s\n", units[2]);
    for (int axis = 1; axis >= 0; axis--)
        if (strcmp(units[axis], units[2]) != 0)
            io_append(*description, size, "%cunit=%s\n", "zy"[axis], units[axis]);
    if (spec->spacing_mm[0] > 0)
        io_append(*description, size, "spacing=%.12g\n", spec->spacing_mm[0]);
    io_append(*description, size, "loop=false\n" IO_METADATA_KEY "=%s\n", output->metadata);
    return TL_OK;
}

static tl_status write_header(io_output *output, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    if (output->frame_bytes > UINT32_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s: one frame is over 4 GB, too large for TIFF; write .h5 or .npy instead",
                       output->path);
    tl_status status;
    char *description = NULL;
    tiff_start start = {.header = {IO_HOST_IS_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN,
                                   TIFF_VERSION_CLASSIC, sizeof start},
                        .rgba_bits = {8, 8, 8, 8}};
    set_resolution(start.resolutions[0], spec->spacing_mm[2]);
    set_resolution(start.resolutions[1], spec->spacing_mm[1]);
    TL_STEP(io_write_at(output, 0, &start, sizeof start, error));
    TL_STEP(describe_stack(output, &description, error));
    const int64_t description_bytes = (int64_t)strlen(description) + 1;
    TL_STEP(io_write_at(output, DESCRIPTION_OFFSET, description, description_bytes, error));

    if (!output->data_offset)
        output->data_offset =
            tl_round_up(DESCRIPTION_OFFSET + description_bytes + COUNT_ROOM, PAGE_ALIGNMENT);
    const int64_t others = tl_round_up(output->data_offset + spec->frames * output->frame_bytes, 2);
    const bool all_fit = others + tl_times(spec->frames, DIRECTORY_BYTES) <= UINT32_MAX;
    const int64_t directories = all_fit ? spec->frames : 1;
    for (int64_t frame = 0, offset = sizeof start; frame < directories; frame++) {
        const int64_t next = frame + 1 < directories ? others + frame * DIRECTORY_BYTES : 0;
        TL_STEP(write_directory(output, frame, frame ? 0 : description_bytes, offset, next, error));
        offset = next;
    }
done:
    free(description);
    return status;
}

const io_writer io_tiff_writer = {
    .start = write_header, .end = write_header, .traits.has_time_axis = true};
