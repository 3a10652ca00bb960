/* The CT images of a volume. Pixels stay in our order, and the orientation says where they lie. */
#include "io/formats/dicom/write.h"
#include "io/metadata.h"
#include "io/notes.h"
#include <math.h>

/* Soft tissue, in Hounsfield units. */
enum { WINDOW_CENTER = 40, WINDOW_WIDTH = 400 };

static io_grid patient_grid(const io_output *output) {
    io_grid grid = io_output_grid(output);
    io_turn_grid(&grid);
    return grid;
}

/* Attenuation becomes Hounsfield units where water is known. */
static void choose_units(const io_output *output, dicom_writing *state) {
    const io_units units = io_units_of(output->spec.metadata);
    io_scale *scale = &state->scale;
    *scale = output->scale.slope > 0 ? output->scale : (io_scale){1, 0};
    state->is_hounsfield = units.is_hounsfield || units.water_per_mm > 0;
    if (state->is_hounsfield && !units.is_hounsfield)
        *scale = (io_scale){1000 * scale->slope / units.water_per_mm,
                            1000 * (scale->intercept / units.water_per_mm - 1)};
    dicom_put_text(&state->shared, DCM_RescaleType, state->is_hounsfield ? "HU" : "US");
    if (!state->is_hounsfield)
        return;
    dicom_put_number(&state->shared, DCM_WindowCenter, WINDOW_CENTER);
    dicom_put_number(&state->shared, DCM_WindowWidth, WINDOW_WIDTH);
}

static tl_status put_metadata(const io_output *output, dicom_draft *shared, tl_error *error) {
    io_output_spec spec = output->spec;
    json_t *metadata = spec.metadata ? json_deep_copy(spec.metadata) : json_object();
    char *text = NULL;
    if (!(spec.spacing_mm[2] > 0))
        json_object_set_new(metadata, IO_LACKS_SPACING_KEY, json_true());
    spec.metadata = metadata;
    const tl_status status = io_metadata_text(output->path, &spec, &text, error);
    dicom_put_text(shared, DCM_TomolithCreator, DICOM_OWN_CREATOR);
    dicom_put_text(shared, DCM_TomolithMetadata, text ? text : "");
    json_decref(metadata);
    free(text);
    return status;
}

tl_status dicom_start_images(const io_output *output, dicom_writing *state, tl_error *error) {
    const io_output_spec *spec = &output->spec;
    const io_grid grid = patient_grid(output);
    dicom_draft *shared = &state->shared;
    const double apart_mm = grid.spacing[2] * cos(io_shear_deg(&grid) * M_PI / 180);
    const double thickness = io_number_of(spec->metadata, IO_THICKNESS_KEY);
    double cosines[6];
    for (int i = 0; i < 6; i++)
        cosines[i] = grid.axes[i / 3][i % 3];
    dicom_put_text(shared, DCM_SOPClassUID, DICOM_CT_IMAGE_CLASS);
    dicom_put_text(shared, DCM_ImageType, "DERIVED\\SECONDARY\\AXIAL");
    dicom_put_text(shared, DCM_SeriesDescription, "Tomolith, for research only");
    dicom_put_text(shared, DCM_DerivationDescription,
                   "Computed by Tomolith, which is research software and not a medical device");
    dicom_put_numbers(shared, DCM_ImageOrientationPatient, 6, cosines);
    dicom_put_numbers(shared, DCM_PixelSpacing, 2, (double[]){grid.spacing[1], grid.spacing[0]});
    dicom_put_number(shared, DCM_SliceThickness, thickness > 0 ? thickness : apart_mm);
    dicom_put_number(shared, DCM_SpacingBetweenSlices, apart_mm);
    dicom_put_number(shared, DCM_Rows, (double)spec->rows);
    dicom_put_number(shared, DCM_Columns, (double)spec->columns);
    dicom_put_number(shared, DCM_PixelRepresentation, spec->type == TL_F32 || spec->type == TL_I16);
    choose_units(output, state);
    return put_metadata(output, shared, error);
}

/* Floats in Hounsfield units are rounded, if that fits. Other floats get a slope for each slice. It
 * is never a whole number, as ITK reads a series as integers if its first slope is one. */
static double slope_for(const dicom_writing *state, const double extremes[2]) {
    const io_scale *scale = &state->scale;
    const double largest = fmax(fabs(scale->slope * extremes[0] + scale->intercept),
                                fabs(scale->slope * extremes[1] + scale->intercept));
    if (state->is_hounsfield && largest <= INT16_MAX)
        return 1;
    return dicom_decimal(fmax(largest, 1e-25) / (INT16_MAX - 0.0123));
}

tl_status dicom_make_image(const io_output *output, int64_t index, float *values, uint16_t *pixels,
                           dicom_draft *draft, tl_error *error) {
    const dicom_writing *state = output->state;
    const int64_t count = output->spec.rows * output->spec.columns;
    const io_grid grid = patient_grid(output);
    io_scale stored = state->scale;
    double position[3], extremes[2];
    if (output->spec.type == TL_F32) {
        TL_TRY(dicom_extremes(output, index, values, extremes, error));
        stored = (io_scale){slope_for(state, extremes), 0};
    }
    const float gain = (float)(state->scale.slope / stored.slope);
    const float offset = (float)((state->scale.intercept - stored.intercept) / stored.slope);
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const float level = values[i] * gain + offset;
        pixels[i] = (uint16_t)(int32_t)(level + copysignf(0.5F, level));
    }
    for (int i = 0; i < 3; i++)
        position[i] = grid.origin[i] + (double)index * grid.spacing[2] * grid.axes[2][i];
    dicom_put_numbers(draft, DCM_ImagePositionPatient, 3, position);
    dicom_put_number(draft, DCM_SliceLocation, position[2]);
    dicom_put_number(draft, DCM_RescaleSlope, stored.slope);
    dicom_put_number(draft, DCM_RescaleIntercept, stored.intercept);
    return TL_OK;
}
