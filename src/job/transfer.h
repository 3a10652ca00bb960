/* Arrays on the host or on a GPU, and copying between the two. */
#ifndef TL_JOB_TRANSFER_H
#define TL_JOB_TRANSFER_H

#include <stdbool.h>
#include <tomolith/context.h>

/* The same elements, in the memory of `gpu` unless that is NULL. */
tl_array array_on(const tl_context *gpu, tl_array array);

/* Whether the array is in the memory of `gpu`, or on the host if that is NULL. */
bool array_is_on(const tl_context *gpu, const tl_array *array);

/* The array with leading axes of one entry added, up to `ndim` axes in all. */
tl_array array_with_axes(tl_array array, int ndim);

/* Every `step`-th entry of an axis, `count` of them from `first`. */
tl_array array_picked(const tl_array *array, int axis, int64_t first, int64_t count, int64_t step);

/* One entry of the first axis, without that axis. */
tl_array array_entry(const tl_array *array, int64_t index);

/* The array with its first two axes exchanged. */
tl_array array_transposed(tl_array array);

/* Copies between arrays of one shape and up to three axes. If either is on the context's GPU, they
 * have one type, and contiguous lines unless they are on the host. */
tl_status array_transfer(const tl_context *context, tl_array to, tl_array from, tl_error *error);

#endif
