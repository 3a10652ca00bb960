/* Linear interpolation at scattered points of an array with one to three dimensions. plan.h has the
 * rules for arrays. */
#ifndef TOMOLITH_GATHER_H
#define TOMOLITH_GATHER_H

#include <tomolith/plan.h>

typedef struct tl_gather tl_gather;

/* What lies beyond the first and the last element of an axis. */
typedef enum tl_border {
    TL_BORDER_CLAMP = 0, /* that element, repeated */
    TL_BORDER_ZERO = 1   /* zeros, so values fade out over one element */
} tl_border;

/* The longest axis. Float32 positions tell no more elements apart. */
enum { TL_GATHER_MAX_EXTENT = 1 << 24 };

typedef struct tl_gather_layout {
    size_t struct_size;
    int ndim;
    int64_t shape[3]; /* of the source: the first `ndim` entries, slowest first */
    int64_t points;   /* the most in a run */
    tl_border border;
    /* Runs that name the same source array find the same values in it. Kernels that need it in a
     * layout of their own then copy it once, and not in every run. */
    int source_is_constant;
    /* Positions like those to come, for the planner to time the kernels on. With NULL it takes
     * points that sweep the source in order. */
    const tl_array *typical_positions;
} tl_gather_layout;

static inline tl_gather_layout tl_gather_layout_default(void) {
    TL_ZEROED(tl_gather_layout, layout);
    return layout;
}

/* `options` may be NULL. */
TL_API tl_status tl_gather_create(const tl_context *context, const tl_gather_layout *layout,
                                  const tl_plan_options *options, tl_gather **plan,
                                  tl_error *error);

/* `positions` is [point][ndim], in elements and in the order of the source's axes; 0 is the middle
 * of the first element, and NaN counts as before it. `values` is [point]. A source element that is
 * not finite spoils every point for which it is a neighbor, even with weight 0, as it is for all
 * points beyond its edge. */
TL_API tl_status tl_gather_run(tl_gather *plan, const tl_array *source, const tl_array *positions,
                               const tl_array *values, const tl_call *call, tl_error *error);

/* `basis` may be NULL. */
TL_API const tl_kernel_info *tl_gather_kernel(const tl_gather *plan, tl_basis *basis);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_gather_destroy(tl_gather *plan);

#endif
