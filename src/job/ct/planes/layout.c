/* Choosing the least work that gives a plane: at a bin of 1, with the whole volume's values. */
#include "job/ct/planes/layout.h"
#include "core/sizes.h"
#include "ct/analytic/hierarchical/operations.h"
#include "ct/geometry/reach.h"
#include "job/ct/plan/method.h"

enum { FEWEST_COLUMNS = 16, FEWEST_ROWS = 8 }; /* of a binned detector, and of a cone's */

/* The most pixels that are together no wider than a binned voxel. */
static int64_t bin_within(double voxel_mm, double pixel_mm, int64_t most) {
    return (int64_t)fmax(fmin(voxel_mm / pixel_mm + 1e-6, (double)most), 1);
}

static detector_bins choose_bins(const setup *made, const plane_box *box, int64_t first_slice) {
    const tl_ct_geometry *geometry = &made->geometry;
    const double scale = tl_ct_magnification(geometry);
    detector_bins bins = {1, 1, 0};
    if (box->bin == 1)
        return bins;
    bins.columns = bin_within((double)box->bin * made->grid.voxel_mm * scale, geometry->pitch_mm,
                              geometry->columns / FEWEST_COLUMNS);
    if (geometry->beam != TL_BEAM_CONE)
        return (detector_bins){box->bins[0], bins.columns, first_slice % box->bins[0]};
    if (made->coverage.circular)
        bins.rows = bin_within((double)box->bins[0] * made->grid.slice_spacing_mm * scale,
                               geometry->row_pitch_mm, geometry->rows / FEWEST_ROWS);
    return bins;
}

/* The other methods save work only on many voxels. Gridding pays for a whole slice on the CPU, but
 * a GPU back-projects one in less time than it takes to plan the transforms. */
static tl_fbp_method choose_method_for(const job *work, const plane_box *box) {
    const tl_fbp_method own = fbp_method_of(work->settings.method);
    const bool pays = own == TL_FBP_FOURIER && box->cut == 0 && !job_gpu(work);
    return box->bin == 1 || pays ? own : TL_FBP_DIRECT;
}

/* The lines and columns of a box, with the slices of the fine grid. */
static tl_ct_grid grid_of(const tl_ct_grid *fine, const plane_box *box) {
    tl_ct_grid grid = *fine;
    grid.lines = box->count[1];
    grid.size = box->count[2];
    grid.voxel_mm *= (double)tl_max(box->bins[1], box->bins[2]);
    grid.center_x_mm = tl_grid_x_mm(fine, 0) +
                       plane_box_place(box, 2, (double)(grid.size - 1) / 2) * fine->voxel_mm;
    grid.center_y_mm = tl_grid_y_mm(fine, 0) -
                       plane_box_place(box, 1, (double)(grid.lines - 1) / 2) * fine->voxel_mm;
    return grid;
}

/* The hierarchical method's values depend on a voxel's place in its block. The number of its merged
 * views follows the grid's reach, up to the rim of the field, so the blocks must reach as far. */
static plane_box whole_blocks(const setup *made, const plane_box *wanted) {
    const int64_t extents[] = {0, made->grid.lines, made->grid.size}, side = TL_MERGE_SIDE;
    const double rim_mm =
        fmax(tl_column_reach_mm(&made->geometry, -0.5),
             tl_column_reach_mm(&made->geometry, (double)made->geometry.columns - 0.5));
    const int along = wanted->cut == 2 ? 1 : 2;
    plane_box box = *wanted;
    for (int64_t step = 0;; step++) {
        for (int axis = 1; axis < 3; axis++) {
            const int64_t margin =
                axis == along ? (step > 0) * extents[axis] : tl_max(step - 1, 0) * side;
            const int64_t end =
                tl_min(tl_round_up(wanted->first[axis] + wanted->count[axis] + margin, side),
                       extents[axis]);
            box.first[axis] =
                tl_max(tl_min(wanted->first[axis] - margin, end - side), 0) / side * side;
            box.count[axis] = end - box.first[axis];
        }
        const tl_ct_grid grid = grid_of(&made->grid, &box);
        if (tl_grid_reach_mm(&grid) >= rim_mm || tl_grid_area(&grid) == tl_grid_area(&made->grid))
            return box;
    }
}

plane_layout plane_lay_out(const setup *made, const job *work, const plane_box *box) {
    const int64_t first_slice = work->settings.slices.first, bin = box->bins[0];
    const tl_fbp_method method = choose_method_for(work, box);
    const plane_box made_box = method == TL_FBP_HIERARCHICAL ? whole_blocks(made, box) : *box;
    plane_layout layout = {choose_bins(made, box, first_slice),
                           method,
                           grid_of(&made->grid, &made_box),
                           {box->first[0] + first_slice / bin, box->first[1] - made_box.first[1],
                            box->first[2] - made_box.first[2]}};
    tl_ct_grid *grid = &layout.grid;
    if (made->geometry.beam == TL_BEAM_CONE && bin > 1) {
        const int64_t count = (grid->slices - first_slice % bin) / bin;
        tl_grid_take_slices(grid, first_slice % bin, count * bin);
        grid->slices = count;
        grid->slice_spacing_mm *= (double)bin;
        grid->slice_thickness_mm = fmax(grid->slice_thickness_mm, grid->slice_spacing_mm);
    }
    return layout;
}
