/* The piece of an OCT problem on which the planner times its contenders. */
#include "core/sizes.h"
#include "oct/plan.h"
#include "oct/tables.h"

static const int64_t PIECE_POINTS = 1 << 24;
enum { LINE_STEP = 16 }; /* each line starts so many samples further into one stretch of noise */

typedef struct piece {
    const tl_device *device;
    tl_stream *stream;
    tl_oct_problem problem;
    tl_oct_task task;
    void *noise, *values;
} piece;

static tl_status prepare(void *user, const tl_kernel *favorite, const void **problem,
                         const void **task, tl_error *error) {
    (void)favorite;
    piece *made = user;
    tl_oct_problem *shape = &made->problem;
    const int64_t lines = tl_min(shape->usual_lines, PIECE_POINTS / shape->length),
                  depths = shape->chain.depths;
    shape->ascans = shape->usual_lines = lines;
    shape->bscans = 1;
    /* Any bits are noise as 16-bit or packed samples. */
    TL_TRY(tl_trial_noise(made->device, lines * LINE_STEP + shape->length, made->stream,
                          &made->noise, error));
    TL_TRY(made->device->backend->allocate(TL_MEMORY_DEVICE, 4 * lines * depths, &made->values,
                                           error));
    made->task.spectra = tl_array_3d(made->noise, shape->chain.is_packed_12 ? TL_U8 : TL_U16, 1,
                                     lines, shape->chain.samples);
    made->task.spectra.strides[1] = LINE_STEP;
    made->task.sink = tl_sink_for(&shape->chain);
    made->task.sink.values = tl_array_3d(made->values, TL_F32, 1, depths, lines);
    *problem = shape;
    *task = &made->task;
    return TL_OK;
}

tl_status tl_oct_tune(const tl_request *request, const void *tables, int64_t job_lines,
                      tl_stream *stream, tl_decision *decision, tl_error *error) {
    const tl_oct_problem *problem = request->problem;
    const tl_oct_chain *chain = &problem->chain;
    piece made = {request->device, stream, *problem, .task.tables = tl_tables_at(problem, tables)};
    char class[128];
    snprintf(class, sizeof class,
             "samples %d, length %d, lines 2^%d, packed %d, background %d, interpolation %d",
             (int)chain->samples, problem->length, ilogb((double)problem->usual_lines),
             chain->is_packed_12, (int)chain->background,
             chain->positions ? (int)chain->interpolation : -1);
    const tl_trial trial = {class,        (double)job_lines / (double)problem->usual_lines,
                            TL_TOO_LARGE, prepare,
                            &made,        stream};
    const tl_status status = tl_planner_measure(request, &trial, decision, error);
    request->device->backend->release(TL_MEMORY_DEVICE, made.noise);
    request->device->backend->release(TL_MEMORY_DEVICE, made.values);
    return status;
}
