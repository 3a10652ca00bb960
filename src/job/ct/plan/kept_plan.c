/* Telling how much of the last request's plan serves this one. */
#include "job/ct/plan/kept_plan.h"
#include "core/sizes.h"
#include "job/options/value.h"

void kept_plan_free(kept_plan *kept) {
    slabs_free(&kept->plan);
    json_decref(kept->shape);
    json_decref(kept->rays);
    kept->shape = kept->rays = NULL;
}

void kept_plan_make_room(kept_plan *kept, scan *input, const job *work) {
    if (kept->plan.host_bytes > job_memory(work) / 2)
        kept_plan_free(kept);
    input->others_bytes = kept->plan.host_bytes;
}

/* What bears on the sizes of buffers and plans. */
static json_t *shape_of(const slabs *wanted, const scan *input) {
    return json_pack(
        "[offIIIIbbbib]", settings_values(&wanted->method.work->settings, CT, KEEPS_BUFFERS),
        wanted->corrections.energy_kev, wanted->corrections.distance_mm,
        (json_int_t)wanted->metal_bytes, (json_int_t)input->views.count,
        (json_int_t)input->series.count, (json_int_t)band_reading_bytes(input), input->is_sinograms,
        wanted->corrects, input->array.data != NULL, (int)input->data.stack->type,
        wanted->method.work->request->denoiser.function != NULL);
}

/* They are only compared, so their bytes serve. */
static void append_numbers(json_t *list, const double *values, int64_t count) {
    const size_t bytes = values ? sizeof *values * (size_t)count : 0;
    json_array_append_new(list, json_stringn_nocheck(values ? (const char *)values : "", bytes));
}

json_t *geometry_lists(const tl_ct_geometry *geometry) {
    json_t *lists = json_array();
    append_numbers(lists, geometry->angles_rad, geometry->views);
    append_numbers(lists, geometry->vectors, TL_CT_VECTOR_VALUES * geometry->views);
    append_numbers(lists, geometry->heights_mm, geometry->views);
    append_numbers(lists, geometry->spot_shifts_mm, TL_CT_SPOT_VALUES * geometry->views);
    return lists;
}

/* What else bears on the library's plans. */
static json_t *rays_of(const slabs *wanted) {
    const settings *set = &wanted->method.work->settings;
    const tl_ct_geometry *geometry = &wanted->method.made->geometry;
    json_t *rays = geometry_lists(geometry);
    append_numbers(rays, (double[]){geometry->center_column, set->object_width, set->filter}, 3);
    append_numbers(rays, wanted->corrections.flat_positions, geometry->views);
    return rays;
}

tl_status kept_plan_make(kept_plan *kept, const slabs *wanted, const scan *input, tl_error *error) {
    slabs *plan = &kept->plan;
    const job *work = wanted->method.work;
    json_t *shape = shape_of(wanted, input), *rays = rays_of(wanted);
    const char *origin = NULL;
    if (json_equal(shape, kept->shape)) {
        const int64_t max_rows = plan->corrections.max_rows;
        plan->method.made = wanted->method.made;
        plan->method.work = work;
        plan->corrections = wanted->corrections;
        plan->corrections.max_rows = max_rows;
        /* The rows that a cone beam's slabs need change with its rays. */
        if (json_equal(rays, kept->rays))
            origin = "reused";
        else if (plan->method.made->geometry.beam != TL_BEAM_CONE &&
                 slabs_replan(plan, NULL) == TL_OK)
            origin = "adapted";
    }
    tl_status status = TL_OK;
    if (!origin) {
        kept_plan_free(kept);
        *plan = *wanted;
        status = slabs_plan(plan, input, error);
    }
    json_decref(kept->shape);
    json_decref(kept->rays);
    kept->shape = shape;
    kept->rays = rays;
    if (status != TL_OK)
        kept_plan_free(kept);
    job_report(work, "{ss}", "plan", origin ? origin : "new");
    return status;
}
