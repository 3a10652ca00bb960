/* The lines that show a set-up: the orbit, and the beam and the detector of one view. */
#include "report/diagram.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "ct/geometry/grid.h"

enum { ORBIT_STEPS = 1000, ARC_STEPS = 16 };

typedef struct scene {
    diagram *drawing;
    const tl_ct_geometry *geometry;
    const tl_ct_grid *grid;
    tl_ct_geometry cone;                  /* the flat cone beam that comes nearest */
    tl_vector source, middle, step, down; /* its vectors in the view that is shown */
    tl_vector away;                       /* level, from that source to the axis */
} scene;

static void add_line(const scene *view, diagram_part part, tl_vector from, tl_vector to) {
    const tl_vector left = {-view->away.y, view->away.x, 0};
    view->drawing->lines[view->drawing->count++] =
        (diagram_line){part,
                       {{tl_dot(from, view->away), tl_dot(from, left), from.z},
                        {tl_dot(to, view->away), tl_dot(to, left), to.z}}};
}

static tl_status vectors_of(const scene *view, int64_t index, tl_vector own[4], tl_error *error) {
    const tl_ct_geometry single = tl_some_views(view->cone, index, 1);
    return tl_ct_get_vectors(&single, &own->x, error);
}

/* Across and down run from -1 to 1 between the detector's edges. */
static tl_vector on_detector(const scene *view, double across, double down) {
    const tl_ct_geometry *real = view->geometry;
    const double columns = across * (double)real->columns / 2;
    const tl_vector point = tl_along(tl_along(view->middle, columns, view->step),
                                     down * (double)real->rows / 2, view->down);
    if (real->detector == TL_DETECTOR_FLAT)
        return point;
    const double arc = columns + 0.5 * (double)(real->columns - 1) - real->center_column;
    const double radius = real->source_detector_mm / real->pitch_mm, angle = arc / radius;
    return tl_along(tl_along(point, radius * sin(angle) - arc, view->step),
                    real->source_detector_mm * (cos(angle) - 1), view->away);
}

/* In a fan every row has a source of its own, and in a parallel beam every pixel. */
static tl_vector start_of_ray(const scene *view, tl_vector end) {
    const tl_beam beam = view->geometry->beam;
    if (beam == TL_BEAM_PARALLEL)
        return tl_along(end, -view->cone.source_detector_mm, view->away);
    return (tl_vector){view->source.x, view->source.y,
                       beam == TL_BEAM_FAN ? end.z : view->source.z};
}

static tl_status add_orbit(const scene *view, tl_error *error) {
    const int64_t last = view->cone.views - 1, steps = tl_min(last, ORBIT_STEPS);
    tl_vector own[4], before;
    for (int64_t step = 0; step <= steps; step++) {
        TL_TRY(vectors_of(view, step * last / tl_max(steps, 1), own, error));
        if (step)
            add_line(view, PART_ORBIT, before, own[0]);
        before = own[0];
    }
    return TL_OK;
}

static void add_volume(const scene *view, double slice_mm) {
    const tl_ct_grid *grid = view->grid;
    const double width = (double)grid->size * grid->voxel_mm,
                 depth = (double)grid->lines * grid->voxel_mm,
                 height = (double)grid->slices * slice_mm;
    tl_vector corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = (tl_vector){grid->center_x_mm + (i & 1 ? 0.5 : -0.5) * width,
                                 grid->center_y_mm + (i & 2 ? 0.5 : -0.5) * depth,
                                 grid->center_z_mm + (i & 4 ? 0.5 : -0.5) * height};
    for (int i = 0; i < 8; i++)
        for (int bit = 1; bit < 8; bit *= 2)
            if (!(i & bit))
                add_line(view, PART_VOLUME, corners[i], corners[i | bit]);
    add_line(view, PART_AXIS, (tl_vector){0, 0, grid->center_z_mm - 0.7 * height},
             (tl_vector){0, 0, grid->center_z_mm + 0.7 * height});
}

static void add_detector(const scene *view) {
    for (int side = -1; side <= 1; side += 2) {
        add_line(view, PART_DETECTOR, on_detector(view, side, -1), on_detector(view, side, 1));
        for (int i = 0; i < ARC_STEPS; i++)
            add_line(view, PART_DETECTOR, on_detector(view, 2.0 * i / ARC_STEPS - 1, side),
                     on_detector(view, 2.0 * (i + 1) / ARC_STEPS - 1, side));
    }
}

static tl_status choose_view(scene *view, double slice_mm, tl_error *error) {
    tl_ct_geometry *cone = &view->cone;
    if (cone->beam == TL_BEAM_PARALLEL) {
        cone->source_axis_mm =
            fmax((double)cone->columns * cone->pitch_mm,
                 (double)tl_max(view->grid->size, view->grid->lines) * view->grid->voxel_mm);
        cone->source_detector_mm = 2 * cone->source_axis_mm;
    }
    if (cone->beam != TL_BEAM_CONE) {
        cone->row_pitch_mm = slice_mm * (double)view->grid->slices;
        cone->rows = 1;
        cone->center_row = 0;
    }
    cone->beam = TL_BEAM_CONE;
    cone->detector = TL_DETECTOR_FLAT;
    cone->spot_shifts_mm = NULL; /* too small to be seen */
    tl_vector own[4];
    TL_TRY(vectors_of(view, tl_views_differ(cone) ? cone->views / 2 : 0, own, error));
    view->source = own[0];
    view->middle = own[1];
    view->step = own[2];
    view->down = tl_scaled(own[3], (double)cone->rows / (double)view->geometry->rows);
    const double angle = atan2(-own[0].y, -own[0].x);
    view->away = (tl_vector){cos(angle), sin(angle), 0};
    return TL_OK;
}

tl_status diagram_make(diagram *drawing, const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                       bool is_in_mm, tl_error *error) {
    const tl_ct_geometry *real = geometry;
    const double slice_mm = tl_slice_spacing_mm(geometry, grid);
    scene view = {drawing, geometry, grid, .cone = *real};
    drawing->count = 0;
    drawing->unit = is_in_mm ? "mm" : "pixels";
    TL_TRY(choose_view(&view, slice_mm, error));
    TL_TRY(add_orbit(&view, error));
    for (int i = 0; i < 4; i++) {
        const tl_vector corner = on_detector(&view, i & 1 ? 1 : -1, i & 2 ? 1 : -1);
        add_line(&view, PART_BEAM, start_of_ray(&view, corner), corner);
    }
    add_volume(&view, slice_mm);
    add_detector(&view);
    add_line(&view, PART_SOURCE, start_of_ray(&view, on_detector(&view, -1, -1)),
             start_of_ray(&view, on_detector(&view, 1, 1)));
    return TL_OK;
}
