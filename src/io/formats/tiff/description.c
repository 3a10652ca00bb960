/* The descriptions that ImageJ, tifffile and MetaMorph put on a TIFF file's first page. */
#include "io/formats/tiff/description.h"
#include "io/metadata.h"
#include "io/text/words.h"
#include <ctype.h>

enum { METAMORPH_PLANES_TAG = 33629, MOST_JSON_BYTES = 4 << 20 };

/* ImageJ's numbers for the functions that calibrate gray values. */
enum { STRAIGHT_LINE = 0, NO_FUNCTION = 20 };

static const char *imagej_value(const char *description, const char *key) {
    const char *line = strstr(description, key);
    return line ? line + strlen(key) : NULL;
}

static int64_t imagej_count(const char *description, const char *key) {
    const char *value = imagej_value(description, key);
    return value ? tl_max(1, strtoll(value, NULL, 10)) : 1;
}

static double imagej_number(const char *description, const char *key, double otherwise) {
    const char *value = imagej_value(description, key);
    char word[64];
    double number;
    return value && sscanf(value, "%63s", word) == 1 && io_scan_number(word, &number) ? number
                                                                                      : otherwise;
}

static double imagej_unit_mm(const char *description, const char *key, double otherwise) {
    const char *value = imagej_value(description, key);
    return value ? io_unit_mm(value) : otherwise;
}

/* The unit of the columns holds for each axis that does not name its own. */
static void read_spacing(TIFF *tiff, const char *description, double spacing_mm[3]) {
    const double unit_mm = imagej_unit_mm(description, "\nunit=", 0);
    float across = 0, down = 0; /* pixels in a unit */
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down);
    spacing_mm[0] = imagej_number(description, "\nspacing=", 0) *
                    imagej_unit_mm(description, "\nzunit=", unit_mm);
    spacing_mm[1] = down > 0 ? imagej_unit_mm(description, "\nyunit=", unit_mm) / down : 0;
    spacing_mm[2] = across > 0 ? unit_mm / across : 0;
}

/* ImageJ holds 8 and 16-bit values unsigned, and calibrates only those. */
static tl_status read_calibration(const char *path, const char *text, tl_type type,
                                  tiff_description *found, tl_error *error) {
    const double function = imagej_number(text, "\ncf=", NO_FUNCTION);
    if (function == NO_FUNCTION || (type != TL_U8 && type != TL_U16))
        return TL_OK;
    if (function != STRAIGHT_LINE)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.700s has gray values that ImageJ calibrates with a curve; convert it to "
                       "32-bit there, which applies the curve",
                       path);
    const io_scale scale = {imagej_number(text, "\nc1=", 1), imagej_number(text, "\nc0=", 0)};
    found->is_offset = type == TL_U16 && scale.slope == 1 && scale.intercept == INT16_MIN;
    found->scale = found->is_offset ? (io_scale){0} : scale;
    return TL_OK;
}

static tl_status read_imagej(const tiff_handle *handle, const char *text, tl_type type,
                             io_file *file, tiff_description *found, tl_error *error) {
    read_spacing(handle->tiff, text, file->spacing_mm);
    const char *metadata = imagej_value(text, "\n" IO_METADATA_KEY "="),
               *order = imagej_value(text, "\norder=");
    if (metadata)
        io_take_metadata(file, handle->path, metadata);
    found->planes = imagej_count(text, "\nimages=");
    TL_TRY(read_calibration(handle->path, text, type, found, error));
    tiff_run run = {.count = TIFF_MOST_PLANES,
                    .extents = {imagej_count(text, "\nchannels="), imagej_count(text, "\nslices="),
                                imagej_count(text, "\nframes=")},
                    .order = {TIFF_CHANNEL, TIFF_SLICE, TIFF_TIME}};
    if (run.extents[TIFF_CHANNEL] == 1 &&
        tl_min(run.extents[TIFF_SLICE], run.extents[TIFF_TIME]) == 1)
        return TL_OK;
    tiff_set_order(&run, order ? order : "");
    found->layout.means_channels = strstr(text, "\nmode=composite") || strstr(text, "\nmode=color");
    return tiff_add_run(&found->layout, &run, handle->path, error);
}

/* An axis of tifffile that is no channel, slice or time takes the first of those that is free. */
static int place_axis(const tiff_run *run, char letter) {
    const char *named = letter ? strchr(TIFF_AXIS_LETTERS, tolower((unsigned char)letter)) : NULL;
    const int choices[] = {named ? (int)(named - TIFF_AXIS_LETTERS) : TIFF_IMAGE, TIFF_SLICE,
                           TIFF_TIME, TIFF_CHANNEL};
    for (int i = 0; i < TL_COUNT(choices); i++)
        if (choices[i] < TIFF_IMAGE && run->extents[choices[i]] == 1)
            return choices[i];
    return TIFF_IMAGE;
}

/* tifffile stores the shape of the array, whose last axes are those of a page. */
static tl_status read_shape(const tiff_handle *handle, const json_t *described, int64_t page_values,
                            tiff_description *found, tl_error *error) {
    const json_t *shape = json_object_get(described, "shape");
    const char *letters = io_text_of(described, "axes");
    tiff_run run = {.count = TIFF_MOST_PLANES, .extents = {1, 1, 1}};
    char order[2 * TIFF_IMAGE + 1] = "";
    int64_t values = 1, planes = 1;
    int axis = TIFF_SLICE;
    for (size_t i = json_array_size(shape); i-- > 0;) {
        const int64_t extent = tl_max(1, json_integer_value(json_array_get(shape, i)));
        if (values < page_values) {
            values = tl_times(values, extent);
        } else if (extent > 1) {
            const int free_axis = place_axis(&run, i < strlen(letters) ? letters[i] : 0);
            if (free_axis < TIFF_IMAGE)
                io_append(order, sizeof order, "%c", TIFF_AXIS_LETTERS[axis = free_axis]);
            run.extents[axis] = tl_times(run.extents[axis], extent);
            planes = tl_times(planes, extent);
        }
    }
    if (values != page_values)
        return TL_OK;
    if (json_is_true(json_object_get(described, "truncated")))
        found->following = planes - 1;
    found->layout.means_channels = strchr(letters, 'C');
    if (strlen(order) < 2 && run.extents[TIFF_CHANNEL] == 1)
        return TL_OK;
    io_append(order, sizeof order, "czt");
    tiff_set_order(&run, order);
    return tiff_add_run(&found->layout, &run, handle->path, error);
}

static tl_status read_tifffile(const tiff_handle *handle, const char *text, const tiff_page *page,
                               tiff_description *found, tl_error *error) {
    uint16_t samples = 1;
    TIFFGetField(handle->tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    json_t *described = strlen(text) <= MOST_JSON_BYTES ? json_loads(text, 0, NULL) : NULL;
    const int64_t values = tl_times3(page->rows, page->columns / (page->is_complex + 1), samples);
    const tl_status status = read_shape(handle, described, values, found, error);
    json_decref(described);
    return status;
}

tl_status tiff_count_following(const tiff_handle *handle, const tiff_page *page, int64_t *following,
                               tl_error *error) {
    const char *text = "";
    tiff_description found = {0};
    TIFFGetField(handle->tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    const tl_status status = *text == '{' && strstr(text, "truncated")
                                 ? read_tifffile(handle, text, page, &found, error)
                                 : TL_OK;
    free(found.layout.runs);
    *following = found.following;
    return status;
}

/* MetaMorph's tag has a value for each plane. */
static int64_t metamorph_planes(TIFF *tiff) {
    const TIFFField *field = TIFFFindField(tiff, METAMORPH_PLANES_TAG, TIFF_ANY);
    uint32_t count = 1;
    void *values;
    if (field && TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, METAMORPH_PLANES_TAG, &count, &values);
    return count;
}

tl_status tiff_read_description(tiff_handle *handle, io_file *file, tiff_description *found,
                                tl_error *error) {
    const char *text = "";
    tiff_page page;
    *found = (tiff_description){.planes = metamorph_planes(handle->tiff)};
    TIFFGetField(handle->tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    handle->is_imagej = strncmp(text, "ImageJ=", 7) == 0;
    if (*text == '<')
        return tiff_read_ome(handle->path, text, file, &found->layout, error);
    /* A first page that cannot be read may be only a thumbnail. */
    if ((!handle->is_imagej && *text != '{') || tiff_describe_page(handle, &page, NULL) != TL_OK)
        return TL_OK;
    return handle->is_imagej ? read_imagej(handle, text, page.encoding.type, file, found, error)
                             : read_tifffile(handle, text, &page, found, error);
}
