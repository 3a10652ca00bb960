/* Filtered back-projection reproduces even views that contradict each other, by streaks that go
 * below 0 and beyond the field. Cutting those off is what makes a misplaced view stand out. */
#include "job/ct/calibrate/reprojection.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "job/ct/geometry/field.h"
#include "job/ct/geometry/transforms.h"

enum { SAMPLED_VOXELS = 1 << 20 };
/* Matter around the field crosses the views too, so their fine detail gets a wider grid. */
static const double WIDER = 1.5;
static const double FAINT = 2;         /* over the mean size of the voxels, weighted by that size */
static const double INNER_SHARE = 0.9; /* of the field, whose rim may be bright */
static const double WIDEST = 1.3; /* over the source's distance, which keeps the corners from it */

/* In a cone, the outermost rays pass above and below what the axis sees. */
static tl_status choose_grid(reprojection *self, tl_error *error) {
    tl_ct_geometry *geometry = &self->geometry;
    tl_ct_grid *grid = &self->grid;
    tl_ct_coverage coverage = tl_ct_coverage_default();
    TL_TRY(tl_ct_resolve(geometry, NULL, error));
    TL_TRY(tl_ct_get_coverage(geometry, &coverage, error));
    *grid = tl_ct_grid_default();
    grid->voxel_mm = geometry->pitch_mm / tl_ct_magnification(geometry);
    const double field = (double)(self->field_columns = coverage.field_columns);
    const double room = geometry->beam == TL_BEAM_PARALLEL
                            ? INFINITY
                            : WIDEST * geometry->source_axis_mm / grid->voxel_mm;
    grid->size = (int64_t)fmax(fmin(self->is_detail ? WIDER * field : 0, room), field);
    if (geometry->beam == TL_BEAM_CONE) {
        const double reach = (double)grid->size * grid->voxel_mm / 2 / geometry->source_axis_mm;
        grid->slice_spacing_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
        const field_height seen = field_height_of(geometry, &coverage, grid->slice_spacing_mm, 0);
        grid->slices = llround((double)seen.slices * (1 + fmin(reach, 1))) + 2;
        grid->center_z_mm = seen.center_z_mm;
    }
    return tl_ct_complete(geometry, grid, error);
}

tl_status reprojection_open(reprojection *self, const io_scan *used, const small_views *small,
                            bool is_detail, const job *work, tl_error *error) {
    const tl_planner_options planner = {sizeof planner, .tuning = TL_TUNING_NEVER};
    const tl_fbp_options filtering = {sizeof filtering, TL_FILTER_RAMP, .planner = &planner};
    const tl_plan_options projecting = {sizeof projecting, .planner = &planner};
    *self = (reprojection){.is_detail = is_detail};
    TL_TRY(scan_copy(used, &self->described, error));
    scan_bin(&self->described, small->bins.columns, small->bins.rows);
    self->geometry = scan_geometry(&self->described);
    TL_TRY(choose_grid(self, error));
    const tl_ct_grid *grid = &self->grid;
    const int64_t slices = self->geometry.beam == TL_BEAM_CONE ? grid->slices : small->rows;
    float *voxels;
    TL_TRY(TL_NEW(voxels, slices * grid->size * grid->size, "aligning the views", error));
    self->volume = tl_array_3d(voxels, TL_F32, slices, grid->size, grid->size);
    TL_TRY(tl_projector_create(work->context, &self->geometry, grid, &projecting, &self->projector,
                               error));
    return tl_analytic_create(work->context, &self->geometry, grid, &filtering, &self->analytic,
                              error);
}

static void trim_slice(void *user, int64_t slice, int thread) {
    (void)thread;
    const reprojection *self = user;
    const tl_array *volume = &self->volume;
    const int64_t size = volume->shape[2];
    const float least = self->is_detail ? -INFINITY : 0;
    float *voxel = (float *)volume->data + slice * size * size;
    for (int64_t y = 1 - size; y < size; y += 2)
        for (int64_t x = 1 - size; x < size; x += 2, voxel++)
            *voxel = *voxel > least && x * x + y * y <= size * size ? *voxel : 0;
    if (!(self->faint > 0))
        return;
    for (int64_t i = 0; i < size * size; i++) {
        const float value = *--voxel / self->faint;
        *voxel *= value * value / (value * value + 1);
    }
}

/* An odd step through the voxels gives a fair sample. */
static float faint_level(const tl_array *volume) {
    const int64_t count = volume->shape[0] * volume->shape[1] * volume->shape[2];
    const float *voxels = volume->data;
    double sizes = 0, squares = 0;
    for (int64_t i = 0; i < count; i += count / SAMPLED_VOXELS | 1) {
        sizes += fabsf(voxels[i]);
        squares += (double)voxels[i] * voxels[i];
    }
    return sizes > 0 ? (float)(FAINT * squares / sizes) : 0;
}

static tl_array views_at(const reprojection *self, float *values) {
    const tl_ct_geometry *geometry = &self->geometry;
    return tl_array_3d(values, TL_F32, geometry->views, geometry->rows, geometry->columns);
}

static tl_status reconstruct(reprojection *self, float *views, tl_error *error) {
    tl_ct_samples samples = tl_ct_samples_default();
    samples.projections = views_at(self, views);
    return tl_analytic_run(self->analytic, &samples, 0, &self->volume, 0, NULL, error);
}

tl_status reproject(reprojection *self, float *views, float *reprojected, tl_error *error) {
    const tl_array made = views_at(self, reprojected);
    TL_TRY(reconstruct(self, views, error));
    self->faint = self->keeps_strong_detail ? faint_level(&self->volume) : 0;
    tl_parallel_for(tl_default_threads(), self->volume.shape[0], trim_slice, self);
    return tl_projector_forward(self->projector, &self->volume, NULL, &made, NULL, error);
}

/* The slopes span two voxels, where neither noise nor interpolation has much effect. */
tl_status measure_sharpness(reprojection *self, float *views, double *sharpness, tl_error *error) {
    const int64_t size = self->grid.size, slices = self->volume.shape[0];
    const int64_t above = slices > 2 ? size * size : 0;
    const double middle = 0.5 * (double)(size - 1),
                 radius = INNER_SHARE * (double)self->field_columns / 2 - 1;
    TL_TRY(reconstruct(self, views, error));
    *sharpness = 0;
    for (int64_t line = above / size; line < slices * size - above / size; line++) {
        const double squared = radius * radius - pow((double)(line % size) - middle, 2);
        const float *at = (float *)self->volume.data + line * size;
        for (int64_t i = (int64_t)ceil(middle - sqrt(fmax(squared, 0)));
             squared > 0 && (double)i <= middle + sqrt(squared); i++) {
            const double x = at[i + 1] - at[i - 1], y = at[i + size] - at[i - size],
                         z = at[i + above] - at[i - above];
            *sharpness += pow(x * x + y * y + z * z, 2);
        }
    }
    return TL_OK;
}

void reprojection_close(reprojection *self) {
    tl_analytic_destroy(self->analytic);
    tl_projector_destroy(self->projector);
    free(self->volume.data);
    io_scan_free(&self->described);
    *self = (reprojection){0};
}
