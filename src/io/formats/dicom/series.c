/* Reading the headers of a folder on all threads, and making sure that they are of one series. */
#include "io/formats/dicom/series.h"
#include "io/formats/dicom/level.h"
#include "io/formats/dicom/loop.h"
#include <math.h>
#include <unistd.h>

typedef struct reading {
    dicom_series *series;
    const char *dataset;
    dicom_header *headers; /* one for each thread */
} reading;

/* A view also gives its `level`, unless that is NULL. */
static tl_status read_header(const dicom_listing *listing, const char *name, io_path *path,
                             dicom_header *header, float *level, tl_error *error) {
    dicom_path(listing, name, path);
    const int descriptor = dicom_open_file(listing, name);
    if (descriptor < 0)
        return IO_CANNOT_READ(path->text, error);
    const tl_status status = dicom_header_read(descriptor, path->text, header, error);
    if (status == TL_OK && level && dicom_is_view(header))
        *level = dicom_middle_level(descriptor, header);
    close(descriptor);
    return status;
}

static tl_status place_view(const dicom_header *header, const char *path, dicom_member *member,
                            tl_error *error) {
    double number;
    TL_TRY(dicom_expect_numbers(header, path, DCM_InstanceNumber, 1, &member->instance, error));
    TL_TRY(dicom_expect_numbers(header, path, DCM_DetectorFocalCenterAngularPosition, 1, &number,
                                error));
    member->view.angle_rad = (float)number;
    TL_TRY(dicom_expect_numbers(header, path, DCM_DetectorFocalCenterAxialPosition, 1, &number,
                                error));
    member->view.z_mm = (float)number;
    for (int i = 0; i < 3; i++) {
        const dicom_key key = (dicom_key)(DCM_SourceAngularPositionShift + i);
        number = 0;
        if (dicom_has(header, key))
            TL_TRY(dicom_expect_numbers(header, path, key, 1, &number, error));
        member->view.shifts[i] = (float)number;
    }
    return TL_OK;
}

static void place_image(const dicom_header *header, dicom_member *member) {
    double numbers[6];
    member->instance = dicom_number_or(header, DCM_InstanceNumber, 0);
    member->image.has_position =
        dicom_numbers(header, DCM_ImagePositionPatient, 3, member->image.position) &&
        dicom_numbers(header, DCM_ImageOrientationPatient, 6, numbers);
    for (int i = 0; i < 6 && member->image.has_position; i++)
        member->image.orientation[i] = (float)numbers[i];
    if (dicom_numbers(header, DCM_PixelSpacing, 2, numbers) && numbers[0] > 0 && numbers[1] > 0)
        for (int i = 0; i < 2; i++)
            member->image.spacing_mm[i] = (float)numbers[i];
}

/* Directories, reports and the like have no pixels. An image without any is damaged. */
static bool should_have_pixels(const dicom_header *header) {
    const dicom_word class = dicom_text(header, DCM_MediaStorageSOPClassUID);
    return !*class.text || dicom_has(header, DCM_Rows) ||
           strcmp(class.text, DICOM_CT_IMAGE_CLASS) == 0 ||
           strcmp(class.text, DICOM_RAW_DATA_CLASS) == 0;
}

static bool is_picked(const dicom_header *header, const char *dataset, int spectrum) {
    char word[32];
    snprintf(word, sizeof word, "spectrum%d", spectrum);
    return !dataset || dicom_text_is(header, DCM_SeriesInstanceUID, dataset) ||
           dicom_text_is(header, DCM_SeriesNumber, dataset) || strcmp(word, dataset) == 0;
}

static uint64_t hash_value(uint64_t hash, const dicom_value *value) {
    return dicom_hash(dicom_hash(hash, value->bytes, value->length), "", 1);
}

static tl_status read_member(void *context, int64_t index, int thread, tl_error *error) {
    const reading *all = context;
    dicom_member *member = &all->series->members[index];
    dicom_frame *frame = &member->frame;
    dicom_header *header = &all->headers[thread];
    io_path path;
    TL_TRY(
        read_header(&all->series->listing, frame->name, &path, header, &member->view.level, error));
    if (!header->is_dicom)
        return io_has_extension(frame->name, ".dcm") && !io_is_folder(path.text)
                   ? TL_FAIL(error, TL_ERROR_DATA, "%.800s is no DICOM file" IO_COPY_AGAIN,
                             path.text)
                   : TL_OK;
    member->spectrum = (int)fmin(fabs(dicom_number_or(header, DCM_SpectrumIndex, 1)), UINT16_MAX);
    if (!is_picked(header, all->dataset, member->spectrum) ||
        (!header->pixel_offset && !should_have_pixels(header)))
        return TL_OK;
    if (dicom_number_or(header, DCM_NumberOfFrames, 1) > 1)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "%.800s is multi-frame DICOM, with %s frames; Tomolith reads only files of "
                       "one image or view each",
                       path.text, dicom_text(header, DCM_NumberOfFrames).text);
    const double bytes = dicom_number_or(header, DCM_Rows, 1) *
                         dicom_number_or(header, DCM_Columns, 1) *
                         dicom_number_or(header, DCM_BitsAllocated, 8) / 8;
    if ((double)header->pixel_bytes < bytes || !header->pixel_bytes)
        return TL_FAIL(error, TL_ERROR_DATA, "%.800s has %s pixels" IO_COPY_AGAIN, path.text,
                       header->pixel_bytes ? "too few" : "no");
    *frame = (dicom_frame){frame->name, header->pixel_offset, 1, 0};
    if (dicom_has(header, DCM_RescaleSlope))
        TL_TRY(dicom_expect_numbers(header, path.text, DCM_RescaleSlope, 1, &frame->slope, error));
    if (dicom_has(header, DCM_RescaleIntercept))
        TL_TRY(dicom_expect_numbers(header, path.text, DCM_RescaleIntercept, 1, &frame->intercept,
                                    error));
    member->series = hash_value(DICOM_HASH_START, &header->values[DCM_SeriesInstanceUID]) | 1;
    member->uniform = DICOM_HASH_START + dicom_is_view(header);
    for (int key = 0; key < DICOM_KEYS; key++)
        if (dicom_attributes[key].traits & DICOM_UNIFORM)
            member->uniform = hash_value(member->uniform, &header->values[key]);
    if (dicom_is_view(header))
        return place_view(header, path.text, member, error);
    place_image(header, member);
    return TL_OK;
}

static tl_status read_members(const io_source *source, dicom_series *series, tl_error *error) {
    const int64_t listed = series->listing.count;
    const int threads = (int)tl_max(source->hints.threads, 1);
    reading all = {series, source->hints.dataset, NULL};
    TL_TRY(TL_NEW(series->members, listed, source->path, error));
    const char *name = series->listing.names;
    for (int64_t i = 0; i < listed; i++, name += strlen(name) + 1)
        series->members[i].frame.name = name;
    TL_TRY(TL_NEW(all.headers, threads, source->path, error));
    const tl_status status = dicom_for_each(threads, listed, read_member, &all, error);
    for (int thread = 0; thread < threads; thread++)
        dicom_header_free(&all.headers[thread]);
    free(all.headers);
    for (int64_t i = 0; i < listed; i++)
        if (series->members[i].series)
            series->members[series->count++] = series->members[i];
    return status;
}

static bool are_alike(const dicom_member *one, const dicom_member *other) {
    return one->series == other->series && one->spectrum == other->spectrum &&
           one->uniform == other->uniform;
}

/* One of the majority, if there is any, by Boyer and Moore's vote. */
static const dicom_member *usual_member(const dicom_series *series) {
    const dicom_member *usual = series->members;
    for (int64_t i = 0, lead = 0; i < series->count; i++) {
        usual = lead ? usual : &series->members[i];
        lead += are_alike(usual, &series->members[i]) ? 1 : -1;
    }
    return usual;
}

static const char *first_difference(const dicom_header *one, const dicom_header *other) {
    for (int key = 0; key < DICOM_KEYS; key++)
        if (dicom_attributes[key].traits & DICOM_UNIFORM &&
            hash_value(0, &one->values[key]) != hash_value(0, &other->values[key]))
            return dicom_attributes[key].keyword;
    return "kind of content";
}

static tl_status refuse_mixture(const dicom_series *series, const dicom_member *usual,
                                const dicom_member *odd, tl_error *error) {
    tl_status status;
    dicom_header header = {0};
    io_path path;
    TL_STEP(read_header(&series->listing, odd->frame.name, &path, &header, NULL, error));
    if (odd->series != usual->series)
        status = TL_FAIL(error, TL_ERROR_DATA,
                         "%.400s is of another series than %.250s; move it away, or pick a series "
                         "by its number or its UID, as with --dataset %s",
                         path.text, usual->frame.name,
                         dicom_text(&series->header, DCM_SeriesInstanceUID).text);
    else if (odd->spectrum != usual->spectrum)
        status =
            TL_FAIL(error, TL_ERROR_DATA,
                    "%.400s is of spectrum %d and %.250s of spectrum %d; pick one, as with "
                    "--dataset spectrum%d",
                    path.text, odd->spectrum, usual->frame.name, usual->spectrum, usual->spectrum);
    else
        status = TL_FAIL(error, TL_ERROR_DATA,
                         "%.400s has another %s than %.250s; remove what does not belong",
                         path.text, first_difference(&header, &series->header), usual->frame.name);
done:
    dicom_header_free(&header);
    return status;
}

static int compare_members(const void *left, const void *right) {
    const dicom_member *one = left, *other = right;
    const int order = tl_order_doubles(&one->order, &other->order);
    return order ? order : strcmp(one->frame.name, other->frame.name);
}

void dicom_series_sort(dicom_series *series) {
    qsort(series->members, (size_t)series->count, sizeof *series->members, compare_members);
}

/* A program that writes file by file, as MATLAB's dicomwrite does, may make up a UID for each. */
static bool has_series_for_each(const dicom_series *series) {
    bool differ = series->count > 3;
    for (int64_t i = 1; differ && i < series->count; i++)
        differ = series->members[i].series != series->members[i - 1].series &&
                 series->members[i].series != series->members[0].series &&
                 series->members[i].instance != series->members[i - 1].instance;
    return differ;
}

tl_status dicom_series_read(const io_source *source, io_file *file, dicom_series *series,
                            tl_error *error) {
    const char *dataset = source->hints.dataset;
    *series = (dicom_series){0};
    TL_TRY(dicom_list(source, &series->listing, error));
    TL_TRY(read_members(source, series, error));
    if (!series->count)
        return TL_FAIL(error, TL_ERROR_DATA, "%.700s has no DICOM images%s%.100s", source->path,
                       dataset ? " of the series " : "", dataset ? dataset : "");
    for (int64_t i = 0; i < series->count; i++)
        series->members[i].order = series->members[i].instance;
    dicom_series_sort(series);
    const bool ignores_uids = has_series_for_each(series);
    if (ignores_uids)
        io_note(file, "each file in %s has a series UID of its own; they are read as one series",
                source->path);
    for (int64_t i = 0; ignores_uids && i < series->count; i++)
        series->members[i].series = 1;
    const dicom_member *usual = usual_member(series);
    TL_TRY(read_header(&series->listing, usual->frame.name, &series->path, &series->header, NULL,
                       error));
    for (int64_t i = 0; i < series->count; i++)
        if (!are_alike(usual, &series->members[i]))
            return refuse_mixture(series, usual, &series->members[i], error);
    return TL_OK;
}

void dicom_series_free(dicom_series *series) {
    dicom_listing_free(&series->listing);
    dicom_header_free(&series->header);
    free(series->members);
}
