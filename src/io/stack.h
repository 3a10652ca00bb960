/* A stack of frames that is read by ranges, and the kinds of stack that several formats share. */
#ifndef TL_IO_STACK_H
#define TL_IO_STACK_H

#include "io/bytes.h"

/* The indices first, first + step, ...; `count` of them, with step >= 1. */
typedef struct io_range {
    int64_t first, count, step;
} io_range;

typedef struct io_block {
    int64_t frames, rows;
} io_block;

/* An array [frame][row][column] in a file. With two dimensions it is one frame; with one, one row.
 * A format embeds this as the first member of its own state. */
typedef struct io_stack io_stack;
struct io_stack {
    tl_type type;
    int ndim;
    int64_t frames, rows, columns;
    int64_t scratch_bytes; /* the most memory that reading holds, apart from the caller's buffer */
    tl_status (*read)(io_stack *stack, io_range frames, io_range rows, void *out, tl_error *error);
    void (*close)(io_stack *stack);
    const char *path;     /* for messages */
    int64_t mingled_rows; /* rows that are stored interleaved, so reading one costs as much as all;
                             else 0 */
    /* Where each frame lies among io_file.recorded, which is its place in time; else NULL. */
    const int64_t *places;
    bool is_concurrent; /* several threads may read at once; each then holds `scratch_bytes` */
    io_block decoded;   /* what is decoded together; zeros where any row can be read alone */
    int64_t unfinished_files; /* at the end of a series that is growing, which are left out */
    int64_t entry_frames;     /* above 0: the array has four axes, of which the first two are one */
};

/* Reads whole rows into `out`: [frames.count][rows.count][columns] of the stack's type, in the
 * machine's byte order. `rows.step` must be 1. */
tl_status io_read(io_stack *stack, io_range frames, io_range rows, void *out, tl_error *error);

typedef tl_status io_read_function(io_stack *stack, io_range frames, io_range rows, void *out,
                                   tl_error *error);

/* A zeroed format state of `size` bytes. `release`, unless NULL, frees what it holds. As with every
 * function that yields a stack, the caller closes `*stack` also after a failure. */
tl_status io_stack_new(size_t size, const char *path, io_read_function *read_ranges,
                       void (*release)(io_stack *), io_stack **stack, tl_error *error);

/* Accepts NULL, and leaves NULL behind. */
void io_stack_close(io_stack **stack);

/* Sets the type and the extents; refuses shapes that are empty, absurd or not of 1 to 3 axes. */
tl_status io_stack_shape(io_stack *stack, tl_type type, int ndim, const int64_t *shape,
                         tl_error *error);

/* For a scan with four axes: joins the first two in `shape`, and gives the frames of each entry.
 * For any other it gives 0. */
int64_t io_join_entries(int *ndim, int64_t *shape);

/* Counts `shape[0]` more frames, from the page or file `name`; they must match those before them.
 * A stack of one frame has two dimensions. */
tl_status io_stack_append(io_stack *stack, const char *name, tl_type type, const int64_t shape[3],
                          tl_error *error);

/* For formats that read their headers again with the pixels. */
#define IO_CHANGED_MESSAGE "%s changed while it was being read; wait until it is complete"

/* Opens a file again, which must still have `size` bytes. The caller closes it after a success. */
tl_status io_reopen(const char *path, int64_t size, int *descriptor, tl_error *error);

/* Turns signed integers into unsigned ones with half their range added, or back. */
void io_flip_signs(tl_type type, void *data, int64_t count);

static inline bool io_frames_match(const io_stack *a, const io_stack *b) {
    return a->type == b->type && a->rows == b->rows && a->columns == b->columns;
}

int64_t io_row_bytes(const io_stack *stack);
int64_t io_stack_bytes(const io_stack *stack);

static inline io_range io_span(int64_t first, int64_t count) {
    return (io_range){first, count, 1};
}

/* Whether any of the frames holds more than zeros. It stops at the first rows that do. */
tl_status io_find_nonzero(io_stack *stack, io_range frames, bool *found, tl_error *error);

/* All values of a list. The caller frees `*values`, also after a failure. */
tl_status io_load_values(io_stack *stack, double **values, tl_error *error);

/* The values of a stack with one row or column, which should be `what`. The caller frees `*values`,
 * also after a failure. */
tl_status io_load_vector(io_stack *vector, const char *what, double **values, int64_t *count,
                         tl_error *error);

/* `what` names one of the values. */
tl_status io_expect_finite(const char *path, const char *what, const double *values, int64_t count,
                           tl_error *error);

/* The extents of a box, and where the first starts. What fills no box is dropped. */
typedef struct io_bins {
    int64_t frames, rows, columns, first_column;
} io_bins;

/* The float32 means of the boxes of `source`, which it borrows. */
tl_status io_binned_stack(io_stack *source, io_bins bins, io_stack **stack, tl_error *error);

/* The frames of `source`, which it borrows, at `count` rising places. */
tl_status io_picked_stack(io_stack *source, const int64_t *places, int64_t count, io_stack **stack,
                          tl_error *error);

/* One entry of a `source` that has `entry_frames`, which it borrows. */
tl_status io_entry_stack(io_stack *source, int64_t entry, io_stack **stack, tl_error *error);

/* Replaces `*stack` with slope * value + intercept, as float32. */
tl_status io_scaled_stack(double slope, double intercept, io_stack **stack, tl_error *error);

/* Replaces `*stack` with each frame times its gain, as float32. */
tl_status io_gained_stack(const double *gains, io_stack **stack, tl_error *error);

/* Elements that lie one after another from `offset`, last index fastest. */
tl_status io_raw_stack(const char *path, int64_t offset, io_encoding encoding, int ndim,
                       const int64_t *shape, io_stack **stack, tl_error *error);

/* The same in a zlib or gzip stream that starts at `offset`, after `skipped` decoded bytes. */
tl_status io_inflated_stack(const char *path, int64_t offset, int64_t skipped, io_encoding encoding,
                            int ndim, const int64_t *shape, io_stack **stack, tl_error *error);

/* For a caller who reads frame by frame, on one thread. Where several frames are decoded together,
 * it replaces `*stack` with one that keeps up to `bytes` of them. */
tl_status io_read_ahead_stack(int64_t bytes, io_stack **stack, tl_error *error);

void io_reverse_shape(int ndim, const int64_t *shape, int64_t *reversed);

/* Replaces `*stack` with the array whose axes are the reverse of its own. `whole` says that reading
 * a part costs as much as reading all, which is then read once and kept. An array that is
 * reversed twice is read as it is stored. */
tl_status io_column_major_stack(bool whole, io_stack **stack, tl_error *error);

#endif
