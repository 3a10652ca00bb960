/* Going through the kernels of a general operation. */
#ifndef TL_TESTS_OPERATIONS_SUPPORT_H
#define TL_TESTS_OPERATIONS_SUPPORT_H

#include "support.h"

typedef struct choice {
    int index, count;
    tl_planner_options planner;
    tl_plan_options options;
} choice;

/* Pins each kernel of the operation in turn, and last has the planner time them. */
static inline int next_choice(choice *made, const char *operation) {
    made->planner = tl_planner_options_default();
    made->options = tl_plan_options_default();
    made->options.planner = &made->planner;
    if (made->index < 0)
        return 0;
    for (const tl_kernel_info *kernel; (kernel = tl_context_kernel(context, made->index++));)
        if (strcmp(kernel->operation, operation) == 0) {
            made->planner.kernel = kernel->name;
            return ++made->count;
        }
    assert_true(made->count >= 2);
    made->planner.tuning = TL_TUNING_ALWAYS;
    made->index = -1;
    return 1;
}

static inline void assert_near(double got, double wanted, double tolerance) {
    if (!(fabs(got - wanted) <= tolerance))
        fail_msg("%g is not within %g of %g", got, tolerance, wanted);
}

#endif
