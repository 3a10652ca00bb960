/* Moving samples and voxels between the caller's arrays and the layouts of the band kernels. */
#include "cpu/projector/sweep.h"
#include "core/sizes.h"

static const tl_view *view_of(const tl_sweep *sweep, int64_t view) {
    return &sweep->problem->views[sweep->task.views.first + view * sweep->task.views.step];
}

static tl_bundle bundle_of(const tl_sweep *sweep, const tl_view *view, int column, float down) {
    const tl_line line = tl_line_of(view, sweep->problem->columns[column], down);
    /* An upright detector's central row may lie far off it, where z would lead. */
    tl_line level = line;
    level.direction[2] = 0;
    const int axis = tl_leading_axis(sweep->form == TL_FORM_RAYS ? &line : &level);
    return (tl_bundle){
        tl_walk_of(&sweep->problem->scene, view, &line, axis, sweep->form == TL_FORM_RAYS),
        axis < 2 ? tl_crossing(&view->down, axis, 2) / line.direction[axis] : 0,
        view->down.direction[2] / line.direction[axis], axis};
}

/* Copies a view's samples to its values or back, times their rays' lengths between planes. */
static void move_view(const tl_sweep *sweep, int64_t view, bool loads) {
    const tl_scene *scene = &sweep->problem->scene;
    const tl_array *array = &sweep->task.projections;
    const tl_view *rays = view_of(sweep, view);
    const int64_t column_step = sweep->form == TL_FORM_RAYS ? scene->rows : sweep->value_step;
    float *values = sweep->values + view * sweep->view_bundles * sweep->value_step;
    for (int column = 0; column < scene->columns; column++, values += column_step) {
        float *samples =
            (float *)array->data + view * array->strides[0] + column * array->strides[2];
        const tl_line middle = tl_line_of(rays, sweep->problem->columns[column], 0);
        const float level_mm = tl_stride_mm(scene, &middle);
        for (int row = 0; row < array->shape[1]; row++) {
            tl_line line = middle;
            for (int i = 0; i < 3; i++)
                line.direction[i] += ((float)row - scene->center_row) * rays->down.direction[i];
            const float stride_mm = scene->is_cone ? tl_stride_mm(scene, &line) : level_mm;
            if (loads)
                values[row] = stride_mm * samples[row * array->strides[1]];
            else
                samples[row * array->strides[1]] = stride_mm * values[row];
        }
    }
}

void tl_sweep_load_view(const tl_sweep *sweep, int64_t view) {
    const tl_scene *scene = &sweep->problem->scene;
    const int64_t floats = sweep->view_bundles * sweep->value_step;
    const bool is_single = sweep->form == TL_FORM_RAYS;
    tl_bundle *bundle = sweep->bundles + view * sweep->view_bundles;
    for (int column = 0; column < scene->columns; column++)
        for (int row = 0; row < (is_single ? scene->rows : 1); row++)
            *bundle++ = bundle_of(sweep, view_of(sweep, view), column,
                                  is_single ? (float)row - scene->center_row : 0);
    memset(sweep->values + view * floats, 0, sizeof(float) * (size_t)floats);
    if (sweep->task.is_adjoint)
        move_view(sweep, view, true);
}

void tl_sweep_store_view(const tl_sweep *sweep, int64_t view) {
    move_view(sweep, view, false);
}

static int up_margin(tl_form form) {
    return form == TL_FORM_RAYS ? TL_BAND_MARGIN : form == TL_FORM_UPRIGHT ? TL_RUN_MARGIN : 0;
}

/* The index of the voxel whose `up` is 0. */
static int up_middle(const tl_band *band) {
    return band->scene->is_cone ? band->scene->extents[tl_up_axis(band->axis)] / 2 : 0;
}

tl_band tl_sweep_band(const tl_sweep *sweep, int axis, int first, int planes) {
    const tl_scene *scene = &sweep->problem->scene;
    const int *extents = scene->extents, middle = extents[axis] / 2;
    const int64_t side_step =
        scene->is_cone ? tl_round_up(extents[tl_up_axis(axis)] + 2 * up_margin(sweep->form), 16)
                       : sweep->width;
    /* An odd number of cache lines, so that planes do not meet in one set of the cache. */
    const int64_t floats = side_step * (extents[tl_side_axis(axis)] + 2 * TL_BAND_MARGIN);
    return (tl_band){scene,
                     axis,
                     first - middle,
                     (int)tl_min(first + planes, extents[axis]) - middle,
                     .plane_step = tl_round_up(floats, 16) | 16,
                     .side_step = side_step,
                     .width = sweep->width,
                     .value_step = sweep->value_step};
}

void tl_band_place(tl_band *band, tl_form form, float *memory) {
    const int sides = band->scene->extents[tl_side_axis(band->axis)];
    band->origin =
        memory + (TL_BAND_MARGIN + sides / 2) * band->side_step + up_margin(form) + up_middle(band);
}

typedef enum move { LOAD, STORE, ADD } move;

/* In squares that use whole cache lines on both sides, whichever axis the volume runs along. */
TL_KERNEL_INLINE void move_band(const tl_sweep *sweep, const tl_band *band, int first, int end,
                                move how) {
    enum { SQUARE = 16 };
    const tl_array *volume = &sweep->task.volume;
    const int axis = band->axis, side = tl_side_axis(axis), up = tl_up_axis(axis);
    const int64_t ups = volume->shape[2 - up], *strides = volume->strides;
    float *lines = band->origin - volume->shape[2 - side] / 2 * band->side_step - up_middle(band);
    float *voxels =
        (float *)volume->data + (band->first + volume->shape[2 - axis] / 2) * strides[2 - axis];
    for (int64_t left = first; left < end; left += SQUARE)
        for (int64_t low = 0; low < ups; low += SQUARE / 2)
            for (int64_t plane = 0; plane < band->end - band->first; plane++)
                for (int64_t at = left; at < tl_min(left + SQUARE, end); at++) {
                    float *line = lines + plane * band->plane_step + at * band->side_step;
                    float *voxel = voxels + plane * strides[2 - axis] + at * strides[2 - side];
                    for (int64_t i = low; i < tl_min(low + SQUARE / 2, ups); i++)
                        if (how == LOAD)
                            line[i] = voxel[i * strides[2 - up]];
                        else
                            voxel[i * strides[2 - up]] =
                                line[i] + (how == ADD ? voxel[i * strides[2 - up]] : 0);
                }
}

void tl_sweep_load_band(const tl_sweep *sweep, const tl_band *band, int first, int end) {
    move_band(sweep, band, first, end, LOAD);
}

void tl_sweep_store_band(const tl_sweep *sweep, const tl_band *band, bool adds) {
    const int sides = band->scene->extents[tl_side_axis(band->axis)];
    if (adds)
        move_band(sweep, band, 0, sides, ADD);
    else
        move_band(sweep, band, 0, sides, STORE);
}
