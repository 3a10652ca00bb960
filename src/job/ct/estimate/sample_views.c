/* Choosing and reading the sample views, and telling the scale of their values. */
#include "job/ct/estimate/sample_views.h"
#include "core/sizes.h"
#include "job/ct/estimate/pixel_record.h"

enum { USUAL_VIEWS = 12, FEWEST_VIEWS = 8, CHEAP_SAMPLES = 1 << 17 };
/* Values that stay below this are shares of the open beam. */
/* Floats that are not whole numbers may be percentages, which noise takes beyond 100. */
static const float FEWEST_COUNTS = 16, FEWEST_SCALED_COUNTS = 150;

/* More views show a pixel that seldom fails, so a small detector gets more. */
int count_sample_views(const scan *input) {
    const int64_t cheap = tl_min(CHEAP_SAMPLES / (input->file_rows * input->file_columns),
                                 tl_min(input->views.count / 8, MOST_RECORDED_VIEWS));
    return input->views.count < FEWEST_VIEWS
               ? 0
               : (int)tl_min(tl_max(cheap, USUAL_VIEWS), input->views.count);
}

/* Uneven steps, so that the views do not fall in with a symmetry of the object. */
int64_t sample_view(const scan *input, int index, int count) {
    const double within = fmod(0.5 + index * (sqrt(5) - 1) / 2, 1);
    const int64_t first = index * input->views.count / count;
    const int64_t length = (index + 1) * input->views.count / count - first;
    return input->views.first + (first + (int64_t)(within * (double)length)) * input->views.step;
}

/* In a lost frame even a stuck pixel has another value. */
tl_status read_sample_view(const scan *input, frame_stack frames, int index, int count,
                           io_range rows, float *values, tl_error *error) {
    const io_range *views = &input->views;
    const int64_t view = sample_view(input, index, count);
    TL_TRY(read_floats(frames, view, rows, values, error));
    for (int64_t i = 0; i < rows.count * frames.stack->columns; i++)
        if (values[i] != 0)
            return TL_OK;
    const int64_t later = (view - views->first) / views->step + views->count / (2 * count);
    return read_floats(frames, views->first + later % views->count * views->step, rows, values,
                       error);
}

tl_status inspect_floats(const scan *input, frame_stack frames, floats_kind *kind,
                         tl_error *error) {
    const int views = (int)tl_min(KIND_VIEWS, input->views.count);
    const int64_t rows = tl_min(KIND_ROWS, input->file_rows), columns = input->file_columns;
    tl_status status = TL_OK;
    float *values, *line = NULL;
    TL_TRY(TL_NEW(values, views * rows * columns, "a first look", error));
    const tl_array sample = tl_array_3d(values, TL_F32, views, rows, columns);
    TL_STEP(TL_NEW(line, 3 * columns + 1, "a first look", error));
    for (int64_t i = 0; i < views * rows; i++) {
        const io_range row = io_span((2 * (i % rows) + 1) * input->file_rows / (2 * rows), 1);
        TL_STEP(read_floats(frames, sample_view(input, (int)(i / rows), views), row, line, error));
        memcpy(values + i * columns, line, sizeof *line * (size_t)columns);
    }
    status = find_floats_kind(sample, kind, error);
done:
    free(values);
    free(line);
    return status;
}

/* The middle row of a view tells counts from shares of the open beam. */
tl_status choose_least_signal(const scan *input, frame_stack frames, float *least,
                              tl_error *error) {
    float *line, high = input->flat.level;
    TL_TRY(TL_NEW(line, 3 * input->file_columns + 1, "a first look", error));
    const tl_status status = read_floats(frames, sample_view(input, 0, 1),
                                         io_span(input->file_rows / 2, 1), line, error);
    bool are_whole = true;
    for (int64_t i = 0; i < input->file_columns; i++) {
        high = fmaxf(high, line[i]);
        are_whole &= !(line[i] > floorf(line[i]));
    }
    const float fewest = are_whole ? FEWEST_COUNTS : FEWEST_SCALED_COUNTS;
    const tl_type type = frames.stack->type;
    *least = (type != TL_F32 && type != TL_F64) || high >= fewest ? LEAST_COUNTS : LEAST_SHARE;
    free(line);
    return status;
}
