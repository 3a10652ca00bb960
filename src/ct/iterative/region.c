/* Extending a solver's grid, and dropping the views and rows that it does not need. The object is
 * taken to lie within the field of view, an infinite cylinder about the z axis. */
#include "ct/iterative/region.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "ct/geometry/geometry.h"
#include <inttypes.h>

/* This many rays, from edge to edge, represent a detector row. */
enum { RAYS = 9 };

/* The widest grid round a cylinder, in fields of view. See exterior.c for what lies beyond. */
static const double WIDEST_FIELD = 1.5;

typedef tl_bounds span;

static span joined(span a, span b) {
    return (span){fmin(a.low, b.low), fmax(a.high, b.high)};
}

/* Views of a plain circle differ only by a turn about z. */
static int64_t distinct_views(const tl_ct_geometry *scan) {
    return tl_views_differ(scan) ? scan->views : 1;
}

static tl_vector ray_of(const tl_ct_geometry *scan, const tl_frame *frame, double row, int index) {
    return tl_ray_to(scan, frame, row, (double)scan->columns * index / (RAYS - 1) - 0.5);
}

/* Returns the least distance of a ray from the z axis, or NaN for a ray parallel to it. */
static double miss_mm(tl_vector source, tl_vector ray) {
    return fabs(tl_cross(source, ray).z) / sqrt(ray.x * ray.x + ray.y * ray.y);
}

static double field_mm(const tl_ct_geometry *scan) {
    const double edges[] = {-0.5, (double)scan->columns - 0.5};
    const double rows[] = {0, (double)scan->rows - 1};
    double field = 0;
    for (int side = 0; side < 2 && scan->beam != TL_BEAM_CONE; side++)
        field =
            fmax(field, scan->beam == TL_BEAM_PARALLEL
                            ? fabs(edges[side] - scan->center_column) * scan->pitch_mm
                            : fabs(sin(tl_fan_angle(scan, edges[side]))) * scan->source_axis_mm);
    for (int64_t view = 0; view < distinct_views(scan) && scan->beam == TL_BEAM_CONE; view++) {
        const tl_frame frame = tl_frame_of(scan, view);
        for (int i = 0; i < 4; i++)
            field = fmax(field,
                         miss_mm(frame.source, tl_ray_to(scan, &frame, rows[i / 2], edges[i % 2])));
    }
    /* Rays that run nearly along z can pass the axis anywhere. */
    const double diagonal =
        hypot((double)scan->columns * scan->pitch_mm, (double)scan->rows * scan->row_pitch_mm);
    return fmin(field, diagonal / tl_ct_magnification(scan));
}

/* The heights at which a row's rays are within the field. */
static span heights_of(const tl_ct_geometry *scan, const tl_frame *frame, int64_t row,
                       double field) {
    const tl_vector source = frame->source;
    span heights = TL_NO_BOUNDS;
    for (int index = 0; index < RAYS; index++) {
        const tl_vector ray = ray_of(scan, frame, (double)row, index);
        const double level = ray.x * ray.x + ray.y * ray.y, miss = miss_mm(source, ray);
        if (!(level > 0))
            return (span){-INFINITY, INFINITY};
        const double nearest = -(source.x * ray.x + source.y * ray.y) / level;
        const double half = sqrt(fmax(field * field - miss * miss, 0) / level);
        const double in = source.z + fmax(nearest - half, 0) * ray.z;
        const double out = source.z + fmax(nearest + half, 0) * ray.z;
        heights = joined(heights, (span){fmin(in, out), fmax(in, out)});
    }
    return heights;
}

/* Returns the heights that every view sees out to a radius. If there are none, `low` is above
 * `high`. */
static span always_seen(const tl_ct_geometry *scan, double radius_mm) {
    span seen = {-INFINITY, INFINITY};
    for (int64_t view = 0; view < distinct_views(scan); view++) {
        const tl_frame frame = tl_frame_of(scan, view);
        const span first = heights_of(scan, &frame, 0, radius_mm);
        const span last = heights_of(scan, &frame, scan->rows - 1, radius_mm);
        seen.low = fmax(seen.low, fmin(first.high, last.high));
        seen.high = fmin(seen.high, fmax(first.low, last.low));
    }
    return seen;
}

/* Returns the voxels to add so that a grid that ends at `edge` reaches `target`. A remainder of up
 * to a quarter voxel is ignored. */
static int64_t voxels_to(double edge, double target, double voxel_mm) {
    return (int64_t)fmin(fmax(ceil((target - edge) / voxel_mm - 0.25), 0), 1e12);
}

/* Extends one axis of a slice to the radius. Returns how far its middle moves, toward higher
 * indices. */
static double widen_axis(int64_t *count, int64_t *corner, double middle_mm, double radius_mm,
                         double voxel_mm) {
    const double half = (double)*count * voxel_mm / 2;
    const int64_t after = voxels_to(half + middle_mm, radius_mm, voxel_mm);
    *corner = voxels_to(half - middle_mm, radius_mm, voxel_mm);
    *count += *corner + after;
    return (double)(after - *corner) / 2 * voxel_mm;
}

static void widen(tl_region *region, double radius_mm) {
    tl_ct_grid *grid = &region->grid;
    grid->center_y_mm -=
        widen_axis(&grid->lines, &region->corner[1], -grid->center_y_mm, radius_mm, grid->voxel_mm);
    grid->center_x_mm +=
        widen_axis(&grid->size, &region->corner[2], grid->center_x_mm, radius_mm, grid->voxel_mm);
}

/* Thick voxels would not fit the rays that pass between their middles, and would ring at level
 * edges. So the slices solved for are about as thick as a voxel is wide, or as the wanted ones if
 * those are thinner, but are not divided below a row. */
static void divide_slices(tl_region *region, bool holds_object) {
    tl_ct_grid *grid = &region->grid;
    const tl_ct_grid wanted = *grid;
    const double row_mm = region->scan.row_pitch_mm / tl_ct_magnification(&region->scan);
    const double thin_mm = fmax(fmin(wanted.voxel_mm, wanted.slice_thickness_mm), row_mm);
    const double overlap_mm = wanted.slice_thickness_mm - wanted.slice_spacing_mm;
    region->parts = llround(fmin(fmax(wanted.slice_spacing_mm / thin_mm, 1), 1e12));
    grid->slice_thickness_mm = grid->slice_spacing_mm /= (double)region->parts;
    if (region->parts == 1 && overlap_mm < 1e-9 * wanted.slice_spacing_mm)
        return;
    if (!holds_object)
        region->margin =
            voxels_to(0, overlap_mm / 2 + grid->slice_spacing_mm / 5, grid->slice_spacing_mm);
    grid->slices = wanted.slices * region->parts + 2 * region->margin;
    region->means = tl_slice_means(grid->slices, grid->slice_spacing_mm, &wanted);
}

static double margin_mm(const tl_region *region) {
    return fmax(region->grid.slice_spacing_mm,
                region->scan.row_pitch_mm / tl_ct_magnification(&region->scan));
}

/* Finds the views and rows whose rays come near the heights `sought`. Returns false if there are
 * none. */
static bool find_rays(const tl_region *region, span sought, span *views, span *rows) {
    const tl_ct_geometry *scan = &region->scan;
    const double margin = margin_mm(region);
    *views = *rows = TL_NO_BOUNDS;
    for (int64_t view = 0; view < distinct_views(scan); view++) {
        const tl_frame frame = tl_frame_of(scan, view);
        for (int64_t row = 0; row < scan->rows; row++) {
            const span heights = heights_of(scan, &frame, row, region->field_mm);
            if (heights.low > sought.high + margin || heights.high < sought.low - margin)
                continue;
            *rows = joined(*rows, (span){(double)row, (double)row});
            *views = joined(*views, (span){(double)view, (double)view});
        }
    }
    return rows->low <= rows->high;
}

/* A slab that no ray crosses takes the nearest rays that cross its volume. */
static bool find_nearest_rays(const tl_region *region, span slab, span volume, span *views,
                              span *rows) {
    while (!find_rays(region, slab, views, rows)) {
        const double height = slab.high - slab.low;
        if (slab.low <= volume.low && slab.high >= volume.high)
            return false;
        slab = (span){fmax(slab.low - height, volume.low), fmin(slab.high + height, volume.high)};
    }
    return true;
}

/* Keeps the views and rows whose rays cross the wanted slices, and adds the other slices that those
 * rays cross. It adds at most a field's width of slices, which only steep rays exceed. If some
 * slices are not seen by every view, it also includes the nearest slice that is, from which their
 * start is copied. */
static tl_status heighten(tl_region *region, const tl_solver_options *options, span *views,
                          span *rows, tl_error *error) {
    const tl_ct_geometry *scan = &region->scan;
    tl_ct_grid *grid = &region->grid;
    const double voxel = grid->slice_spacing_mm, half = (double)grid->slices * voxel / 2;
    const double radius_mm = region->field_mm;
    const span wanted = {grid->center_z_mm - half, grid->center_z_mm + half};
    const double step_mm = voxel * (double)region->parts;
    const span volume = {wanted.low - (double)options->slices_below * step_mm,
                         wanted.high + (double)options->slices_above * step_mm};
    const span sure = always_seen(scan, radius_mm);
    span seen, crossed = TL_NO_BOUNDS;
    if (!find_nearest_rays(region, wanted, volume, &seen, rows))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "no ray crosses the slices, which lie from z = %g to %g mm; check the "
                       "volume's center",
                       wanted.low, wanted.high);
    const span sought = {fmin(wanted.low, sure.high - voxel), fmax(wanted.high, sure.low + voxel)};
    if (sure.low <= sure.high && (sought.low < wanted.low || sought.high > wanted.high))
        find_rays(region, sought, &seen, rows);
    if (tl_views_differ(scan))
        *views = seen;
    for (int64_t view = (int64_t)seen.low; view <= (int64_t)seen.high; view++) {
        const tl_frame frame = tl_frame_of(scan, view);
        crossed = joined(crossed, joined(heights_of(scan, &frame, (int64_t)rows->low, radius_mm),
                                         heights_of(scan, &frame, (int64_t)rows->high, radius_mm)));
    }
    if (options->grid_holds_object)
        crossed = (span){fmax(crossed.low, volume.low + voxel / 2),
                         fmin(crossed.high, volume.high - voxel / 2)};
    const double most = 2 * radius_mm + (rows->high - rows->low + 1) * margin_mm(region);
    const int64_t above =
        voxels_to(wanted.high, fmin(crossed.high + voxel / 2, wanted.high + most), voxel);
    const int64_t below =
        voxels_to(fmax(crossed.low - voxel / 2, wanted.low - most), wanted.low, voxel);
    region->corner[0] = above;
    grid->slices += above + below;
    grid->center_z_mm += (double)(above - below) * voxel / 2;
    return TL_OK;
}

static tl_status cut_down(tl_region *region, span views, span rows, tl_error *error) {
    tl_ct_geometry *scan = &region->scan;
    const int64_t each = TL_CT_VECTOR_VALUES;
    const double shift = (rows.low + rows.high - (double)(scan->rows - 1)) / 2;
    region->first_view = (int64_t)views.low;
    region->first_row = (int64_t)rows.low;
    *scan = tl_some_views(*scan, region->first_view, (int64_t)(views.high - views.low) + 1);
    scan->rows = (int64_t)(rows.high - rows.low) + 1;
    scan->center_row -= rows.low;
    TL_TRY(tl_geometry_keep(scan, &region->placements, error));
    for (int64_t at = 0; scan->vectors && at < scan->views * each; at += each)
        for (int axis = 0; axis < 3; axis++)
            region->placements[at + 3 + axis] += shift * region->placements[at + 9 + axis];
    return TL_OK;
}

/* The width is a mean over the views, so the grid leaves as much room again for an object that is
 * not round or not centered. */
static tl_status place_object(tl_region *region, const tl_solver_options *options,
                              tl_error *error) {
    const double width = fmax(options->object_width, 1), view_mm = field_mm(&region->scan);
    region->view_mm = view_mm;
    region->field_mm = view_mm * width;
    if (width == 1 || options->grid_holds_object || !tl_rays_are_level(&region->scan))
        return TL_OK;
    tl_ct_coverage coverage = tl_ct_coverage_default();
    TL_TRY(tl_ct_get_coverage(&region->scan, &coverage, error));
    region->rim = tl_rim_of(&region->scan, &coverage);
    region->object_mm = width * region->rim.radius_mm;
    region->field_mm = view_mm * fmin(2 * width - 1, WIDEST_FIELD);
    return TL_OK;
}

static double views_of_a_voxel(const tl_ct_geometry *scan) {
    span heights = TL_NO_BOUNDS;
    for (int64_t view = 0; view < distinct_views(scan) && scan->beam == TL_BEAM_CONE; view++) {
        const double z = tl_frame_of(scan, view).source.z;
        heights = joined(heights, (span){z, z});
    }
    const double beam_mm = (double)scan->rows * scan->row_pitch_mm / tl_ct_magnification(scan);
    return (double)scan->views * beam_mm / fmax(heights.high - heights.low, beam_mm);
}

tl_status tl_region_make(tl_region *region, const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                         const tl_solver_options *options, tl_error *error) {
    *region = (tl_region){0};
    TL_TRY(tl_geometry_adopt(&region->scan, geometry, error));
    TL_TRY(tl_grid_adopt(&region->grid, grid, &region->scan, error));
    region->all_views = region->scan.views;
    region->shape[0] = region->grid.slices;
    region->shape[1] = region->grid.lines;
    region->shape[2] = region->grid.size;
    if (region->scan.beam == TL_BEAM_CONE)
        divide_slices(region, options->grid_holds_object);
    TL_TRY(place_object(region, options, error));
    span views = {0, (double)region->scan.views - 1}, rows = {0, (double)region->scan.rows - 1};
    if (!options->grid_holds_object)
        widen(region, region->field_mm);
    if (region->scan.beam == TL_BEAM_CONE &&
        (!options->grid_holds_object || options->slices_above || options->slices_below))
        TL_TRY(heighten(region, options, &views, &rows, error));
    const int64_t longest = tl_max(tl_max(region->grid.size, region->grid.lines),
                                   region->scan.beam == TL_BEAM_CONE ? region->grid.slices : 0);
    if (longest > TL_CT_MAX_SIZE)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "an iterative method works on the whole field of view as well, which makes "
            "%" PRId64
            " voxels across, and the limit is %d; check the voxel size, the slice spacing and "
            "the volume's center",
            longest, TL_CT_MAX_SIZE);
    TL_TRY(cut_down(region, views, rows, error));
    region->views_of_a_voxel = views_of_a_voxel(&region->scan);
    if (region->scan.beam == TL_BEAM_CONE) {
        region->seen_on_axis = always_seen(&region->scan, 0);
        region->seen_at_rim = always_seen(&region->scan, region->field_mm);
    }
    return TL_OK;
}
