/* The harness that compares every kernel of an operation with the reference, on one problem. */
#ifndef TL_VERIFY_CHECKER_H
#define TL_VERIFY_CHECKER_H

#include "core/kernel.h"
#include <tomolith/verify.h>

enum { TL_EXERCISE_INPUTS = 3, TL_EXERCISE_COUNTERS = 2, TL_DETAIL_LENGTH = 512 };

/* Where one run finds its buffers. */
typedef struct tl_buffers {
    char *inputs[TL_EXERCISE_INPUTS];
    float *output;
    unsigned long long *counter; /* the first of TL_EXERCISE_COUNTERS */
} tl_buffers;

/* Decibels are compared as magnitudes. Bytes, four to a float of the output, may be off by one. */
typedef enum tl_output_kind {
    TL_OUTPUT_FLOATS,
    TL_OUTPUT_DECIBELS,
    TL_OUTPUT_BYTES,
    TL_OUTPUT_DOUBLES
} tl_output_kind;

typedef struct tl_exercise tl_exercise;
struct tl_exercise {
    const char *operation;
    const void *problem;
    char description[256];
    double exact_limit;

    /* Host copies. Bytes of 0xff, a NaN as float32, fill what is not to be read or written. */
    void *inputs[TL_EXERCISE_INPUTS];
    int64_t input_bytes[TL_EXERCISE_INPUTS];
    float *output; /* as it is before the run */
    float *units; /* the typical size of each output, so that small slices count like large ones; or
                     NULL */
    tl_output_kind output_kind;
    int64_t output_count;

    const void *(*bind)(tl_exercise *exercise, const tl_buffers *buffers); /* returns the task */
};

typedef struct tl_check_record {
    tl_check_result result;
    char detail[TL_DETAIL_LENGTH];
} tl_check_record;

typedef struct tl_checker {
    const tl_device *device, *cpu;
    tl_stream *stream;
    const char *only;         /* a kernel's name, or NULL */
    tl_check_record *records; /* one for each kernel of the device */
} tl_checker;

/* Whether the kernel is one to be checked. */
bool tl_checker_wants(const tl_checker *checker, const tl_kernel *kernel);

tl_status tl_checker_run(tl_checker *checker, tl_exercise *exercise, tl_error *error);

/* Frees the inputs, the output and the units. */
void tl_exercise_free(tl_exercise *exercise);

/* A suite checks a family of operations on case `index`. Its fixed cases come first, and every
 * later index is a random case. */
typedef struct tl_check_suite {
    int fixed_cases;
    tl_status (*run)(tl_checker *checker, int index, uint64_t random, tl_error *error);
} tl_check_suite;

extern const tl_check_suite tl_descent_suite, tl_volume_suite, tl_helix_suite, tl_merged_suite;
extern const tl_check_suite tl_adjoint_suite, tl_decimate_suite;
extern const tl_check_suite tl_ct_suite, tl_fourier_suite, tl_cone_suite, tl_oct_suite,
    tl_ops_suite, tl_sparse_suite, tl_projector_suite, tl_rings_suite, tl_correction_suite;

/* From `low` to `high`, evenly on a logarithmic scale. */
int tl_check_between(uint64_t *random, int low, int high);

#endif
