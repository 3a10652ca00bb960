/* Choosing, creating and filling the files of a reconstructed volume. */
#include "pipeline/ct/volume_files.h"
#include "core/error.h"

tl_status volume_resolve_slices(const setup *made, job *work, tl_error *error) {
    return resolve_range(&work->settings.slices, made->grid.slices, "--slices",
                         made->geometry.beam == TL_BEAM_CONE ? "slices (see --slice-count)"
                         : made->bin_rows > 1                ? "binned rows"
                                                             : "rows",
                         error);
}

tl_status volume_choose_slices(const scan *input, const setup *made, job *work, tl_error *error) {
    index_range *slices = &work->settings.slices;
    bool is_picture;
    TL_TRY(job_check_outputs(work, input->path, &is_picture, error));
    TL_TRY(volume_resolve_slices(made, work, error));
    if (is_picture) {
        slices->first += (slices->end - slices->first) / 2;
        slices->end = slices->first + 1;
    }
    return TL_OK;
}

tl_status volume_create(image_files *files, const scan *input, const setup *made, job *work,
                        tl_error *error) {
    const settings *set = &work->settings;
    json_object_set_new(work->results, "scan-kind", json_string(setup_kind(made)));
    json_t *metadata = job_metadata(work, "volume");
    io_output_spec spec = {.type = TL_F32,
                           .ndim = made->grid.slices > 1 ? 3 : input->file->data->ndim,
                           .frames = set->slices.end - set->slices.first,
                           .rows = made->grid.size,
                           .columns = made->grid.size,
                           .metadata = metadata,
                           .replace = set->force};
    setup_spacing(made, spec.spacing_mm);
    const tl_status status = image_files_create(files, set, &spec, error);
    json_decref(metadata);
    return status;
}

tl_status volume_write(const image_files *files, const tl_array *slices, const job *work,
                       tl_error *error) {
    const double water = work->settings.hounsfield;
    float *values = slices->data;
    if (!isnan(water))
        for (int64_t i = 0; i < slices->shape[0] * slices->strides[0]; i++)
            values[i] = (float)(1000 * (values[i] / water - 1));
    return image_files_write(files, values, slices->shape[0], error);
}

void record_repairs(job *work, int64_t repaired, double samples) {
    json_object_set_new(work->results, "repaired", json_integer(repaired));
    if ((double)repaired > 0.05 * samples)
        job_warn(work,
                 "%.0f%% of the samples were dead or not above the dark; check the flats and darks",
                 100 * (double)repaired / samples);
}
