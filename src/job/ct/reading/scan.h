/* The samples of a CT scan in its source: its layout, the views that are used, flats and darks. */
#ifndef TL_JOB_SCAN_H
#define TL_JOB_SCAN_H

#include "job/ct/reading/views.h"

/* Opens the job's source into a scan that is all zero, or that has the same source open. With
 * `only_looks`, complex numbers and a scanner's file without projections are taken too. Close the
 * scan whether or not this succeeds. */
tl_status scan_open(scan *input, job *work, bool only_looks, tl_error *error);

/* Works out the layout, the views and what the values are. */
tl_status scan_prepare(scan *input, job *work, tl_error *error);

/* Follows --values, with the flats and darks. scan_prepare() has done so once. */
tl_status scan_prepare_values(scan *input, job *work, tl_error *error);

enum { SCAN_CHAINS = 3 };

/* The data, the flats and the darks in turn. */
static inline stack_chain *scan_chain(scan *input, int index) {
    return index == 0 ? &input->data : index == 1 ? &input->flat.frames : &input->dark.frames;
}

static inline frame_stack scan_frames(const scan *input, const stack_chain *chain) {
    return (frame_stack){chain->stack, chain == &input->data ? input->is_sinograms
                                                             : chain->stack->rows != input->rows};
}

/* Which of the source's views a used one is. */
static inline int64_t scan_source_view(const scan *input, int64_t view) {
    return input->kept.views ? input->kept.views[view]
                             : input->views.first + view * input->views.step;
}

/* For a scan of one row, each line of a single picture is a frame. */
static inline int64_t scan_field_frames(const scan *input, const io_stack *field) {
    return field->rows != input->rows ? field->rows : field->frames;
}

static inline bool scan_frame_is_odd(const scan *input, bool is_dark, int64_t frame) {
    const bool *flags = input->findings.odd_frames[is_dark];
    return flags && flags[frame];
}

static inline field_source scan_field_source(const scan *input, bool is_dark) {
    const scan_field *field = is_dark ? &input->dark : &input->flat;
    return field->frames.stack ? (field_source){scan_frames(input, &field->frames), 0,
                                                input->findings.odd_frames[is_dark]}
                               : (field_source){.level = field->has_level ? field->level : 0};
}

/* Leaves the scan all zero, and accepts one that is. */
void scan_close(scan *input);

#endif
