/* How the CPU's projector pair lays out a batch of views and a band of planes. */
#ifndef TL_CPU_PROJECTOR_SWEEP_H
#define TL_CPU_PROJECTOR_SWEEP_H

#include "cpu/projector/band.h"
#include "ct/projector/operation.h"

/* What a bundle is; band.h has a kernel for each. */
typedef enum tl_form { TL_FORM_SLICES, TL_FORM_SLICE, TL_FORM_RAYS, TL_FORM_UPRIGHT } tl_form;

/* Some views of some slices. */
typedef struct tl_sweep {
    const tl_project_problem *problem;
    tl_form form;
    tl_project_task task;  /* cut down to them */
    int width, value_step; /* as in tl_band */
    int64_t view_bundles;  /* [column], or [column][row] for single rays */
    tl_bundle *bundles;
    float *values;
} tl_sweep;

/* Finds a view's bundles. Their values become its samples for the adjoint, and otherwise 0. */
void tl_sweep_load_view(const tl_sweep *sweep, int64_t view);
void tl_sweep_store_view(const tl_sweep *sweep, int64_t view);

/* The band of `planes` from index `first` along an axis, with no memory yet. */
tl_band tl_sweep_band(const tl_sweep *sweep, int axis, int first, int planes);
void tl_band_place(tl_band *band, tl_form form, float *memory);

/* Between the volume and the band's lines whose side index is from `first` to before `end`. */
void tl_sweep_load_band(const tl_sweep *sweep, const tl_band *band, int first, int end);
void tl_sweep_store_band(const tl_sweep *sweep, const tl_band *band, bool adds);

#endif
