/* Projecting and drawing ellipsoids. A slice cuts each in an ellipse, which is all that
 * parallel and fan beams see. */
#include "core/array.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "ct/geometry/geometry.h"
#include <tomolith/phantom.h>

/* The map that takes an ellipse to the unit circle. */
typedef struct ellipse {
    double x, y;
    double to_u[2], to_v[2];
} ellipse;

static double height_of_row(const tl_ct_geometry *geometry, int64_t row) {
    return (0.5 * (double)(geometry->rows - 1) - (double)row) * geometry->row_pitch_mm /
           tl_ct_magnification(geometry);
}

static bool cut(const tl_ellipsoid *part, double z, ellipse *made) {
    const double height = (z - part->center_mm[2]) / part->radii_mm[2];
    if (fabs(height) >= 1)
        return false;
    const double shrink = sqrt(1 - height * height), cosine = cos(part->turn_rad),
                 sine = sin(part->turn_rad);
    const double a = part->radii_mm[0] * shrink, b = part->radii_mm[1] * shrink;
    *made = (ellipse){
        part->center_mm[0], part->center_mm[1], {cosine / a, sine / a}, {-sine / b, cosine / b}};
    return true;
}

static double dot(const double pair[2], double x, double y) {
    return pair[0] * x + pair[1] * y;
}

/* Of the line through (x, y) with the unit direction (dx, dy). */
static double chord(const ellipse *shape, double x, double y, double dx, double dy) {
    const double u = dot(shape->to_u, x - shape->x, y - shape->y), du = dot(shape->to_u, dx, dy);
    const double v = dot(shape->to_v, x - shape->x, y - shape->y), dv = dot(shape->to_v, dx, dy);
    const double speed = du * du + dv * dv, miss = u * dv - v * du;
    return speed > miss * miss ? 2 * sqrt(speed - miss * miss) / speed : 0;
}

static tl_status expect_arguments(const tl_ellipsoid *parts, int part_count, const tl_array *output,
                                  const int64_t shape[3], int64_t first, int64_t total,
                                  tl_error *error) {
    TL_TRY(tl_array_expect(output, "output", 3, shape, error));
    TL_TRY(tl_array_expect_output(output, "output", error));
    if (output->place != TL_PLACE_HOST || first < 0 || first > total - output->shape[0])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the output must be on the host, and within the scan");
    for (int i = 0; i < part_count; i++)
        if (!parts ||
            !(parts[i].radii_mm[0] > 0 && parts[i].radii_mm[1] > 0 && parts[i].radii_mm[2] > 0))
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "the radii of ellipsoid %d must be positive",
                           i);
    return TL_OK;
}

static float *clear_line(const tl_array *array, int64_t frame, int64_t row) {
    float *line = (float *)array->data + frame * array->strides[0] + row * array->strides[1];
    for (int64_t column = 0; column < array->shape[2]; column++)
        line[column * array->strides[2]] = 0;
    return line;
}

/* A ray is the line at `distance` from the axis with direction (-sin a, cos a). */
typedef struct ray {
    double cosine, sine, distance;
} ray;

static ray ray_to(const tl_ct_geometry *scan, int64_t view, int64_t column) {
    const double fan_rad = tl_fan_angle(scan, (double)column),
                 angle = scan->angles_rad[view] - fan_rad;
    return (ray){cos(angle), sin(angle),
                 scan->beam == TL_BEAM_FAN
                     ? scan->source_axis_mm * sin(fan_rad)
                     : ((double)column - scan->center_column) * scan->pitch_mm};
}

/* A step in space as one in the frame where the ellipsoid is the unit ball. */
static tl_vector in_ball(const tl_ellipsoid *part, double cosine, double sine, tl_vector step) {
    return (tl_vector){(cosine * step.x + sine * step.y) * (1 / part->radii_mm[0]),
                       (cosine * step.y - sine * step.x) * (1 / part->radii_mm[1]),
                       step.z * (1 / part->radii_mm[2])};
}

static tl_vector place_in_ball(const tl_ellipsoid *part, double cosine, double sine,
                               tl_vector place) {
    const double *at = part->center_mm;
    return in_ball(part, cosine, sine, tl_along(place, -1, (tl_vector){at[0], at[1], at[2]}));
}

/* Adds one ellipsoid to a stretch of a row of a cone-beam view, which is `down` from `beams`. */
static void add_chords(const tl_ellipsoid *part, tl_vector from, const tl_vector *beams,
                       tl_vector down, int64_t count, float *line, int64_t step) {
    const double cosine = cos(part->turn_rad), sine = sin(part->turn_rad);
    const tl_vector source = place_in_ball(part, cosine, sine, from);
    for (int64_t i = 0; i < count; i++) {
        const tl_vector beam = tl_along(beams[i], 1, down);
        const tl_vector own = in_ball(part, cosine, sine, beam), miss = tl_cross(source, own);
        const double speed = tl_dot(own, own), inside = speed - tl_dot(miss, miss);
        if (inside > 0)
            line[i * step] +=
                (float)(2 * part->attenuation_per_mm * sqrt(inside * tl_dot(beam, beam)) / speed);
    }
}

/* 1 or -1 if the part lies wholly on one side of the plane of two rays from a point, or else 0. */
static int side_of(const tl_ellipsoid *part, tl_vector from, tl_vector one, tl_vector other) {
    const double cosine = cos(part->turn_rad), sine = sin(part->turn_rad);
    const tl_vector normal =
        tl_cross(in_ball(part, cosine, sine, one), in_ball(part, cosine, sine, other));
    const double away = tl_dot(normal, place_in_ball(part, cosine, sine, from));
    return away * away > 1.001 * tl_dot(normal, normal) ? (away > 0 ? 1 : -1) : 0;
}

/* Whether the part lies wholly beyond the first or the last column of a stretch. */
static bool lies_outside(const tl_ellipsoid *part, const tl_frame *frame, tl_vector first,
                         tl_vector last) {
    const int side = side_of(part, frame->source, first, frame->row_step);
    return side != 0 && side == side_of(part, frame->source, last, frame->row_step);
}

typedef struct cone_projection {
    const tl_ellipsoid *parts;
    int part_count;
    const tl_ct_geometry *scan;
    int64_t first_view;
    const tl_array *projections;
} cone_projection;

/* The rows of a band share the rays to a stretch of its top row. */
enum { BAND_ROWS = 16, STRETCH = 128 };

static void project_cone_band(void *context, int64_t index, int thread) {
    (void)thread;
    const cone_projection *work = context;
    const tl_ct_geometry *scan = work->scan;
    const int64_t bands = tl_ceil_div(scan->rows, BAND_ROWS), step = work->projections->strides[2];
    const int64_t view = index / bands, top = index % bands * BAND_ROWS;
    const int64_t rows = tl_min(BAND_ROWS, scan->rows - top);
    const tl_frame frame = tl_frame_of(scan, work->first_view + view);
    float *lines[BAND_ROWS];
    tl_vector beams[STRETCH + 1];
    for (int64_t row = 0; row < rows; row++)
        lines[row] = clear_line(work->projections, view, top + row);
    for (int64_t first = 0; first < scan->columns; first += STRETCH) {
        const int64_t count = tl_min(STRETCH, scan->columns - first);
        for (int64_t i = 0; i <= count; i++)
            beams[i] = tl_ray_to(scan, &frame, (double)top, (double)(first + i));
        for (const tl_ellipsoid *part = work->parts; part < work->parts + work->part_count;
             part++) {
            if (lies_outside(part, &frame, beams[0], beams[count]))
                continue;
            for (int64_t row = 0; row < rows; row++) {
                const tl_vector down = tl_scaled(frame.row_step, (double)row);
                if (scan->detector == TL_DETECTOR_CURVED ||
                    side_of(part, frame.source, tl_along(beams[0], 1, down),
                            tl_along(beams[count], 1, down)) == 0)
                    add_chords(part, frame.source, beams, down, count, lines[row] + first * step,
                               step);
            }
        }
    }
}

tl_status tl_phantom_project(const tl_ellipsoid *parts, int part_count,
                             const tl_ct_geometry *geometry, int64_t first_view,
                             const tl_array *projections, tl_error *error) {
    tl_ct_geometry scan;
    ray *rays;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_TRY(expect_arguments(parts, part_count, projections,
                            (int64_t[]){-1, scan.rows, scan.columns}, first_view, scan.views,
                            error));
    if (scan.beam == TL_BEAM_CONE) {
        tl_parallel_for(tl_default_threads(),
                        projections->shape[0] * tl_ceil_div(scan.rows, BAND_ROWS),
                        project_cone_band,
                        &(cone_projection){parts, part_count, &scan, first_view, projections});
        return TL_OK;
    }
    TL_TRY(TL_NEW(rays, scan.columns, "the rays", error));
    for (int64_t view = 0; view < projections->shape[0]; view++) {
        for (int64_t column = 0; column < scan.columns; column++)
            rays[column] = ray_to(&scan, first_view + view, column);
        for (int64_t row = 0; row < scan.rows; row++) {
            float *line = clear_line(projections, view, row);
            ellipse shape;
            for (int i = 0; i < part_count; i++) {
                if (!cut(&parts[i], height_of_row(&scan, row), &shape))
                    continue;
                for (const ray *beam = rays; beam < rays + scan.columns; beam++)
                    line[(beam - rays) * projections->strides[2]] +=
                        (float)(parts[i].attenuation_per_mm *
                                chord(&shape, beam->distance * beam->cosine,
                                      beam->distance * beam->sine, -beam->sine, beam->cosine));
            }
        }
    }
    free(rays);
    return TL_OK;
}

/* Adds `share` of what the part has at the height z to a line. */
static void draw_part(const tl_ellipsoid *part, const tl_ct_grid *box, double z, int64_t line,
                      double share, float *voxels, int64_t stride) {
    ellipse shape;
    if (!cut(part, z, &shape))
        return;
    const double y = tl_grid_y_mm(box, line) - shape.y;
    for (int64_t column = 0; column < box->size; column++) {
        const double x = tl_grid_x_mm(box, column) - shape.x;
        const double u = dot(shape.to_u, x, y), v = dot(shape.to_v, x, y);
        if (u * u + v * v < 1)
            voxels[column * stride] += (float)(share * part->attenuation_per_mm);
    }
}

/* A slice that is thicker than a cube, or in other beams than a row, is sampled at several heights.
 */
static int layers_of(const tl_ct_geometry *scan, const tl_ct_grid *box) {
    enum { MOST_LAYERS = 64 };
    const double usual_mm =
        scan->beam == TL_BEAM_CONE ? box->voxel_mm : scan->row_pitch_mm / tl_ct_magnification(scan);
    return (int)fmin(fmax(ceil(box->slice_thickness_mm / usual_mm - 1e-6), 1), MOST_LAYERS);
}

tl_status tl_phantom_draw(const tl_ellipsoid *parts, int part_count, const tl_ct_geometry *geometry,
                          const tl_ct_grid *grid, int64_t first_slice, const tl_array *volume,
                          tl_error *error) {
    tl_ct_geometry scan;
    tl_ct_grid box;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_TRY(tl_grid_resolve(&box, grid, &scan, error));
    TL_TRY(expect_arguments(parts, part_count, volume, (int64_t[]){-1, box.lines, box.size},
                            first_slice, box.slices, error));
    const int layers = layers_of(&scan, &box);
    for (int64_t slice = 0; slice < volume->shape[0]; slice++) {
        const double z = box.slice_spacing_mm > 0
                             ? tl_grid_z_mm(&box, (double)(first_slice + slice))
                             : height_of_row(&scan, first_slice + slice);
        for (int64_t line = 0; line < box.lines; line++) {
            float *voxels = clear_line(volume, slice, line);
            for (int layer = 0; layer < layers; layer++)
                for (int i = 0; i < part_count; i++)
                    draw_part(&parts[i], &box,
                              z + ((layer + 0.5) / layers - 0.5) * box.slice_thickness_mm, line,
                              1.0 / layers, voxels, volume->strides[2]);
        }
    }
    return TL_OK;
}
