/* A plan for weighted filtered back-projection, which analytic.h makes public. It takes a batch of
 * slices at a time, and for each the directions in passes. */
#ifndef TL_CT_ANALYTIC_HELIX_PLAN_H
#define TL_CT_ANALYTIC_HELIX_PLAN_H

#include "ct/analytic/helix/scan.h"
#include "ct/analytic/pass_clock.h"

/* The buffers on the device, in the order in which data goes through them. The first three and the
 * volume are for host arrays. The integrals are those of a batch's views, and the steps of a pass
 * take the next two in turn. The thin slices are those of which thick ones are the means. */
enum {
    TL_HELIX_FLAT,
    TL_HELIX_DARK,
    TL_HELIX_INPUT,
    TL_HELIX_INTEGRALS,
    TL_HELIX_EVEN_STEP,
    TL_HELIX_ODD_STEP,
    TL_HELIX_THIN_SLICES,
    TL_HELIX_VOLUME,
    TL_HELIX_REPAIRED,
    TL_HELIX_BUFFERS
};

typedef struct tl_helix {
    tl_runner runner; /* its instance back-projects */
    tl_helix_scan scan;
    tl_helix_steps steps;
    tl_instance integrals, rebin, columns, rows, filter, means;
    tl_decimate_problem means_problem;
    int batch;                   /* of the wanted slices */
    int most_views, input_views; /* in a batch, and on their way from the host */
    void *buffers[TL_HELIX_BUFFERS];
    tl_pass_clock clock;
    tl_fbp_report report;
} tl_helix;

/* These are the calls of analytic.h. */
tl_status tl_helix_get_views(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                             int64_t first_slice, int64_t slices, int64_t *first_view,
                             int64_t *views, tl_error *error);
tl_status tl_helix_create(const tl_context *context, const tl_ct_geometry *geometry,
                          const tl_ct_grid *grid, const tl_fbp_options *options, tl_helix **plan,
                          tl_error *error);
tl_status tl_helix_run(tl_helix *plan, const tl_ct_samples *samples, int64_t first_view,
                       const tl_array *volume, int64_t first_slice, const tl_call *call,
                       tl_error *error);
tl_status tl_helix_get_report(tl_helix *plan, tl_fbp_report *report, tl_error *error);
void tl_helix_destroy(tl_helix *plan);

/* Chooses and opens the back-projection kernel, which may take `spare_bytes`. */
tl_status tl_helix_tune(tl_helix *plan, int64_t spare_bytes, tl_error *error);

#endif
