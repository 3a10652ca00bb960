/* The first view gives the numbers of a helix, and all views must then agree with them. */
#include "job/ct/geometry/unwind.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/geometry/transforms.h"

/* No pixel and no source may be further than this share of a pixel from its place on the helix. */
static const double TOLERANCE = 0.002;

static tl_status fit_helix(io_scan *helix, tl_error *error) {
    io_trajectory *views = &helix->trajectory;
    io_detector *detector = &helix->detector;
    const tl_vector *pose = (const tl_vector *)views->vectors;
    const tl_vector ray = tl_along(pose[1], -1, pose[0]);
    TL_TRY(scan_find_angles(helix, error));
    TL_TRY(TL_NEW(views->heights_mm, views->vector_views, "the heights", error));
    views->height_count = views->vector_views;
    for (int64_t view = 0; view < views->vector_views; view++)
        views->heights_mm[view] = views->vectors[TL_CT_VECTOR_VALUES * view + 2];
    const double cosine = cos(views->angles_rad[0]), sine = sin(views->angles_rad[0]);
    views->beam = TL_BEAM_CONE;
    views->source_axis_mm = io_rounded(hypot(pose[0].x, pose[0].y), 12);
    views->source_detector_mm = io_rounded(cosine * ray.y - sine * ray.x, 12);
    detector->shape = TL_DETECTOR_FLAT;
    detector->pitch_mm = io_rounded(tl_length(pose[2]), 12);
    detector->row_pitch_mm = io_rounded(tl_length(pose[3]), 12);
    detector->center_column = io_rounded(0.5 * (double)(detector->columns - 1) -
                                             (cosine * ray.x + sine * ray.y) / detector->pitch_mm,
                                         12);
    detector->center_row =
        io_rounded(0.5 * (double)(detector->rows - 1) + ray.z / detector->row_pitch_mm, 12);
    return TL_OK;
}

static bool agrees(const io_scan *helix) {
    tl_ct_geometry geometry = scan_geometry(helix);
    tl_ct_coverage coverage = tl_ct_coverage_default();
    geometry.vectors = NULL;
    geometry.heights_mm = helix->trajectory.heights_mm;
    if (tl_ct_get_coverage(&geometry, &coverage, NULL) != TL_OK || !coverage.helical)
        return false;
    const double levers[] = {1, 1, 0.5 * (double)geometry.columns, 0.5 * (double)geometry.rows};
    const double most_mm = TOLERANCE * fmin(geometry.pitch_mm, geometry.row_pitch_mm);
    const tl_vector *given = (const tl_vector *)helix->trajectory.vectors;
    for (int64_t view = 0; view < geometry.views; view++) {
        const tl_ct_geometry single = tl_some_views(geometry, view, 1);
        tl_vector own[TL_COUNT(levers)];
        if (tl_ct_get_vectors(&single, &own->x, NULL) != TL_OK)
            return false;
        for (int i = 0; i < TL_COUNT(levers); i++)
            if (!(levers[i] * tl_length(tl_along(own[i], -1, *given++)) <= most_mm))
                return false;
    }
    /* A source that only sags while it circles is left to FDK. */
    geometry.vectors = helix->trajectory.vectors;
    geometry.heights_mm = NULL;
    return tl_ct_get_coverage(&geometry, &coverage, NULL) == TL_OK && !coverage.circular;
}

tl_status scan_unwind_vectors(io_scan *described, tl_error *error) {
    io_scan helix = *described;
    const tl_status status = fit_helix(&helix, error);
    const bool is_helix = status == TL_OK && agrees(&helix);
    helix.trajectory.vectors = NULL;
    helix.trajectory.vector_views = 0;
    io_scan_free(is_helix ? described : &helix);
    if (is_helix)
        *described = helix;
    return status;
}
