/* Which sub-scan gives a slice, and the request that asks it for its slices. */
#include "job/ct/sub_scan.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/ct/geometry/field.h"
#include "job/ct/outcome.h"
#include <inttypes.h>

/* How far above its source the middle of what a sub-scan sees lies. */
static double lift_of(const setup *made) {
    return field_height_of(&made->geometry, &made->coverage, made->grid.slice_spacing_mm, 0)
        .center_z_mm;
}

/* The sub-scan whose detector has the slice nearest its middle. */
static int nearest_to(const ct_state *whole, int64_t slice) {
    const setup *made = &whole->made;
    const io_scan *stated = &whole->input.file->scan;
    const double z_mm = tl_grid_z_mm(&made->grid, (double)slice) - lift_of(made);
    int best = 0;
    for (int i = 1; i < stated->sub_scans; i++)
        if (fabs(z_mm - stated->sub_scan_mm[i]) < fabs(z_mm - stated->sub_scan_mm[best]))
            best = i;
    return best;
}

#define GIVE(field, ...) SETTLE(own, field, ORIGIN_GIVEN, __VA_ARGS__)
#define LEAVE_OUT(field) SETTLE(own, field, ORIGIN_NONE, unset.field)

/* The flags, without those that finish and write the volume, and with what all must share. */
static void ask(sub_scans *parts, int64_t slices, double z_mm) {
    const settings *set = &parts->work->settings, unset = settings_unset();
    const tl_ct_grid *grid = &parts->whole->made.grid;
    const slice_shift shift = parts->shifts[parts->index];
    parts->asked = *parts->work->request;
    settings *own = &parts->asked.given;
    LEAVE_OUT(output), LEAVE_OUT(preview), LEAVE_OUT(preview_planes), LEAVE_OUT(resume),
        LEAVE_OUT(slices);
    LEAVE_OUT(output_type), LEAVE_OUT(range), LEAVE_OUT(hounsfield);
    LEAVE_OUT(save_shifts), LEAVE_OUT(mask), LEAVE_OUT(mask_radius);
    snprintf(parts->dataset, sizeof parts->dataset, "~%02d", parts->index);
    GIVE(dataset, parts->dataset);
    GIVE(memory, parts->memory);
    GIVE(device, set->device);
    GIVE(threads, set->threads);
    GIVE(center_row, set->center_row);
    GIVE(size, sides_of(grid->size, grid->lines));
    GIVE(voxel, grid->voxel_mm);
    GIVE(slice_spacing, grid->slice_spacing_mm);
    GIVE(slice_thickness, grid->slice_thickness_mm);
    GIVE(slice_count, slices);
    GIVE(volume_center,
         (number_list){3,
                       {grid->center_x_mm + shift.columns * grid->voxel_mm,
                        grid->center_y_mm - shift.lines * grid->voxel_mm,
                        z_mm - parts->whole->input.file->scan.sub_scan_mm[parts->index]}});
    if (set->origin.beam_hardening == ORIGIN_FOUND)
        GIVE(beam_hardening, set->beam_hardening);
    if (IS_SET(set, tv_weight))
        GIVE(tv_weight, set->tv_weight);
    if (set->angles_negated && set->angles.numbers.count) {
        GIVE(angles, set->angles);
        LEAVE_OUT(angle_step);
    }
}

static int pass_progress(void *user, double fraction) {
    const sub_scans *parts = user;
    return parts->call ? parts->call->progress(parts->call->user, fraction)
                       : job_keep_waiting((void *)parts->work, fraction);
}

/* For so many slices about a height. */
static tl_status open_job(sub_scans *parts, int index, int64_t slices, double z_mm,
                          tl_error *error) {
    sub_scans_close(parts);
    parts->index = index;
    ask(parts, slices, z_mm);
    parts->monitor = (job_monitor){pass_progress, .user = parts};
    parts->line = (pipeline){&ct_circle_steps, .work = {ONE_RANK, .monitor = &parts->monitor}};
    parts->is_open = true;
    return pipeline_resolve(&parts->line, &parts->asked, false, error);
}

static tl_status open_for(sub_scans *parts, int64_t slice, tl_error *error) {
    const ct_state *whole = parts->whole;
    const int index = nearest_to(whole, slice);
    int64_t first = slice, end = slice;
    while (first > 0 && nearest_to(whole, first - 1) == index)
        first--;
    while (end < whole->made.grid.slices && nearest_to(whole, end) == index)
        end++;
    parts->slices = (frame_run){first, end - first};
    return open_job(parts, index, end - first,
                    tl_grid_z_mm(&whole->made.grid, 0.5 * (double)(first + end - 1)), error);
}

static tl_status fail_in(sub_scans *parts, tl_status status, const tl_error *why, tl_error *error) {
    sub_scans_close(parts);
    return TL_FAIL(error, status, "in sub-scan %s: %.950s", parts->dataset, why->message);
}

tl_status sub_scans_align(sub_scans *parts, float *room, tl_error *error) {
    const setup *made = &parts->whole->made;
    const io_scan *stated = &parts->whole->input.file->scan;
    const int64_t area = tl_grid_area(&made->grid);
    tl_error why;
    for (int i = 1; i < stated->sub_scans; i++) {
        const double seam_mm =
            lift_of(made) + (stated->sub_scan_mm[i - 1] + stated->sub_scan_mm[i]) / 2;
        slice_shift *shift = &parts->shifts[i];
        *shift = shift[-1];
        for (int side = 0; side < 2; side++) {
            const tl_array slice = tl_grid_slices(&made->grid, room + side * area, 1);
            tl_status status = open_job(parts, i - 1 + side, 1, seam_mm, &why);
            if (status == TL_OK)
                status = pipeline_execute(&parts->line, &slice, 0, &why);
            if (status != TL_OK)
                return fail_in(parts, status, &why, error);
        }
        const slice_shift found =
            find_slice_shift(room, room + area, made->grid.size, made->grid.lines);
        *shift = (slice_shift){shift->columns + found.columns, shift->lines + found.lines};
        if (found.columns != 0 || found.lines != 0)
            job_note(parts->work, "sub-scan ~%02d is moved by %.1f voxels to meet the one before",
                     i, hypot(found.columns, found.lines));
    }
    sub_scans_close(parts);
    return TL_OK;
}

#define ADOPT(field) SETTLE(set, field, own->origin.field, own->field)

tl_status sub_scans_settle(sub_scans *parts, job *work, tl_error *error) {
    settings *set = &work->settings;
    const settings *own = &parts->line.work.settings;
    tl_error why;
    const tl_status status = open_for(parts, set->slices.first, &why);
    if (status != TL_OK)
        return fail_in(parts, status, &why, error);
    ADOPT(kernel), ADOPT(path), ADOPT(filter), ADOPT(start), ADOPT(subsets);
    ADOPT(iterations), ADOPT(tolerance), ADOPT(nonnegative), ADOPT(tv_weight);
    job_report(work, "{ss}", "kernel-origin",
               io_text_of(parts->line.work.results, "kernel-origin"));
    return TL_OK;
}

tl_status sub_scans_make(sub_scans *parts, frame_run slices, float *values, counters *counts,
                         tl_error *error) {
    const tl_ct_grid *grid = &parts->whole->made.grid;
    const int64_t end = slices.first + slices.count;
    const job *own = &parts->line.work;
    tl_status status = TL_OK;
    tl_error why;
    for (int64_t first = slices.first, count; status == TL_OK && first < end; first += count) {
        if (!parts->is_open || nearest_to(parts->whole, first) != parts->index)
            status = open_for(parts, first, &why);
        count = tl_min(end, parts->slices.first + parts->slices.count) - first;
        const tl_array some =
            tl_grid_slices(grid, values + (first - slices.first) * tl_grid_area(grid), count);
        if (status == TL_OK)
            status = pipeline_execute(&parts->line, &some, first - parts->slices.first, &why);
        if (status != TL_OK)
            break;
        job_add_remarks(parts->work, NULL, own->warnings);
        job_note(parts->work,
                 "sub-scan %s gives slices %" PRId64 ":%" PRId64 ", with its axis at column %g",
                 parts->dataset, parts->slices.first, parts->slices.first + parts->slices.count,
                 own->settings.center.numbers.values[0]);
        const ct_state *state = parts->line.state;
        counters_add(counts, &state->counts);
        add_totals(&parts->totals, &state->kept.plan.method.totals);
    }
    return status == TL_OK ? TL_OK : fail_in(parts, status, &why, error);
}

void sub_scans_close(sub_scans *parts) {
    if (parts->is_open)
        pipeline_release(&parts->line, SHARES_NOTHING);
    parts->is_open = false;
}
