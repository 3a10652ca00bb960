/* The images of a FITS file as a stack. CFITSIO reads the headers and compressed images. Plain ones
 * are read directly, by any number of threads. */
#include "io/formats/fits/read.h"
#include "io/formats/common/fields.h"
#include "io/formats/fits/unit.h"
#include "io/text/words.h"
#include <unistd.h>

enum { MOST_UNITS = 1 << 14 };

/* The units are alike. No file stays open, as a folder may have thousands. */
typedef struct fits_stack {
    io_stack stack;
    int64_t size;
    fits_unit *units;
    int count;
} fits_stack;

/* CFITSIO's name for the type as it is stored. */
static int stored_type(io_encoding encoding) {
    switch (io_stored_size(encoding)) {
    case 1: return TBYTE;
    case 2: return TSHORT;
    case 4: return encoding.type == TL_F32 ? TFLOAT : TINT;
    default: return encoding.type == TL_F64 ? TDOUBLE : TLONGLONG;
    }
}

static tl_status decode_frames(const fits_stack *images, io_range frames, io_range rows, char *out,
                               tl_error *error) {
    const io_stack *stack = &images->stack;
    const int64_t depth = images->units->shape[0];
    fitsfile *fits;
    int status = 0;
    TL_TRY(fits_begin(stack->path, &fits, error));
    for (int64_t i = 0; i < frames.count; i++) {
        const int64_t frame = frames.first + i * frames.step;
        fits_movabs_hdu(fits, images->units[frame / depth].number, NULL, &status);
        fits_set_bscale(fits, 1, 0, &status);
        fits_read_img(fits, stored_type(images->units->encoding),
                      1 + (frame % depth * stack->rows + rows.first) * stack->columns,
                      rows.count * stack->columns, NULL, out + i * rows.count * io_row_bytes(stack),
                      &(int){0}, &status);
    }
    const tl_status result = fits_check(status, stack->path, error);
    fits_end(fits);
    return result;
}

static tl_status read_plain(const fits_stack *images, int descriptor, io_range frames,
                            io_range rows, char *out, tl_error *error) {
    const io_stack *stack = &images->stack;
    const int64_t depth = images->units->shape[0], row_bytes = io_row_bytes(stack);
    for (int64_t i = 0; i < frames.count; i++) {
        const int64_t frame = frames.first + i * frames.step;
        TL_TRY(io_read_at(descriptor, stack->path,
                          images->units[frame / depth].offset +
                              (frame % depth * stack->rows + rows.first) * row_bytes,
                          rows.count * row_bytes, out + i * rows.count * row_bytes, error));
    }
    return TL_OK;
}

static tl_status read_images(io_stack *stack, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    const fits_stack *images = (fits_stack *)stack;
    const fits_unit *unit = images->units;
    tl_status status;
    int descriptor;
    TL_TRY(io_reopen(stack->path, images->size, &descriptor, error));
    TL_STEP(unit->tile_rows ? decode_frames(images, frames, rows, out, error)
                            : read_plain(images, descriptor, frames, rows, out, error));
    const int64_t count = frames.count * rows.count * stack->columns;
    io_decode(unit->encoding, out, count);
    if (unit->flips_sign)
        io_flip_signs(stack->type, out, count);
done:
    close(descriptor);
    return status;
}

static void close_images(io_stack *stack) {
    free(((fits_stack *)stack)->units);
}

static tl_status list_units(fitsfile *fits, const io_source *source, fits_stack *images,
                            io_file *file, tl_error *error) {
    const char *path = images->stack.path;
    for (int status = 0, seen = 1; !status; fits_movrel_hdu(fits, 1, NULL, &status), seen++) {
        fits_unit unit;
        if (seen > MOST_UNITS)
            return TL_FAIL(error, TL_ERROR_DATA, "%.800s has over %d extensions; split it", path,
                           MOST_UNITS);
        TL_TRY(fits_describe_unit(fits, path, images->size, &unit, error));
        if (!images->count)
            fits_read_motors(fits, file);
        if (!unit.ndim)
            continue;
        fits_unit *grown = reallocarray(images->units, images->count + 1, sizeof unit);
        if (!grown)
            return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the images of %s", path);
        images->units = grown;
        grown[images->count++] = unit;
    }
    /* What follows the last unit that can be read may be padding, but not the start of another. */
    LONGLONG end = 0;
    char start[8] = "";
    fits_get_hduaddrll(fits, NULL, NULL, &end, &(int){0});
    fits_clear_errmsg();
    io_read_at(source->descriptor, path, end, sizeof start, start, NULL);
    return fits_check(memcmp(start, "XTENSION", sizeof start) == 0 ? END_OF_FILE : 0, path, error);
}

/* Their names may differ in a number. */
static bool are_alike(const fits_unit *one, const fits_unit *other) {
    const size_t stem = strcspn(one->name, IO_DIGITS);
    return memcmp(one->shape, other->shape, sizeof one->shape) == 0 &&
           one->encoding.type == other->encoding.type && one->scale.slope == other->scale.slope &&
           one->scale.intercept == other->scale.intercept && !one->tile_rows == !other->tile_rows &&
           stem == strcspn(other->name, IO_DIGITS) && strncmp(one->name, other->name, stem) == 0;
}

/* A unit goes by its EXTNAME, or else by its number from 0. */
static const char *name_of(const fits_unit *unit, char number[16]) {
    snprintf(number, 16, "%d", unit->number - 1);
    return *unit->name ? unit->name : number;
}

/* Images that are all alike are frames. Otherwise those of one name are kept. */
static tl_status choose_units(const io_source *source, fits_stack *images, io_catalog *catalog,
                              io_file *file, tl_error *error) {
    bool are_frames = images->count > 0;
    for (int i = 1; i < images->count; i++)
        are_frames &= are_alike(images->units, &images->units[i]);
    if (are_frames)
        return TL_OK;
    const char *chosen = "";
    char number[16];
    for (int i = 0; i < images->count; i++) {
        const fits_unit *unit = &images->units[i];
        TL_TRY(io_catalog_add(catalog, name_of(unit, number), unit->ndim,
                              unit->shape + 3 - unit->ndim, error));
    }
    TL_TRY(io_catalog_choose(catalog, source, file, &chosen, error));
    int kept = 0;
    for (int i = 0; i < images->count; i++)
        if (strcmp(name_of(&images->units[i], number), chosen) == 0 &&
            (!kept || are_alike(images->units, &images->units[i])))
            images->units[kept++] = images->units[i];
    images->count = kept;
    return TL_OK;
}

static tl_status open_images(const io_source *source, io_catalog *catalog, io_file *file,
                             tl_error *error) {
    TL_TRY(io_stack_new(sizeof(fits_stack), source->path, read_images, close_images, &file->data,
                        error));
    fits_stack *images = (fits_stack *)file->data;
    io_stack *stack = &images->stack;
    images->size = source->size;
    fitsfile *fits;
    TL_TRY(fits_begin(source->path, &fits, error));
    const tl_status status = list_units(fits, source, images, file, error);
    fits_end(fits);
    TL_TRY(status);
    TL_TRY(choose_units(source, images, catalog, file, error));
    const fits_unit *unit = images->units;
    const int64_t shape[] = {tl_times(unit->shape[0], images->count), unit->shape[1],
                             unit->shape[2]};
    const int ndim = images->count > 1 ? 3 : unit->ndim;
    TL_TRY(io_stack_shape(stack, unit->encoding.type, ndim, shape + 3 - ndim, error));
    stack->is_concurrent = true;
    stack->decoded = (io_block){unit->tile_frames, unit->tile_rows};
    /* CFITSIO holds a tile as it is stored, as it is decoded, and in a cache. */
    if (unit->tile_rows)
        stack->scratch_bytes = TL_MIB + tl_times3(unit->tile_frames * unit->tile_rows,
                                                  stack->columns, 3 * sizeof(double));
    TL_TRY(io_state_scale(file, unit->scale, error));
    return io_take_fields(catalog, name_of(unit, (char[16]){0}), source, file, error);
}

tl_status io_fits_open(const io_source *source, io_file *file, tl_error *error) {
    io_catalog catalog = {0};
    const tl_status status = open_images(source, &catalog, file, error);
    io_catalog_free(&catalog);
    return status;
}
