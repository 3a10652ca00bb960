/* A series of image files as one stack. A file is open only while it is read. */
#include "io/formats/common/series.h"
#include "core/parallel.h"
#include "io/formats/common/motors.h"
#include "io/text/words.h"
#include <ctype.h>
#include <fts.h>
#include <limits.h>
#include <locale.h>

enum { BATCH_FILES = 256, FILES_A_THREAD = 8 };

typedef struct series_member {
    io_stack *stack;
    int64_t end; /* the frames up to and including its own */
} series_member;

typedef struct series_stack {
    io_stack stack;
    size_t count;
    series_member members[];
} series_stack;

static tl_status read_members(io_stack *stack, io_range frames, io_range rows, void *out,
                              tl_error *error) {
    const series_member *member = ((series_stack *)stack)->members;
    for (int64_t i = 0, count; i < frames.count; i += count) {
        const int64_t frame = frames.first + i * frames.step;
        while (member->end <= frame)
            member++;
        count = tl_min(frames.count - i, tl_ceil_div(member->end - frame, frames.step));
        const io_range own = {frame - member->end + member->stack->frames, count, frames.step};
        TL_TRY(io_read(member->stack, own, rows, (char *)out + i * rows.count * io_row_bytes(stack),
                       error));
    }
    return TL_OK;
}

static void close_members(io_stack *stack) {
    series_stack *series = (series_stack *)stack;
    for (size_t index = 0; index < series->count; index++)
        io_stack_close(&series->members[index].stack);
}

/* Takes `*member` if it fits. */
static tl_status append_member(series_stack *series, const char *name, io_stack **member,
                               tl_error *error) {
    io_stack *stack = &series->stack, *added = *member;
    TL_TRY(io_stack_append(stack, name, added->type,
                           (int64_t[]){added->frames, added->rows, added->columns}, error));
    *member = NULL;
    series->members[series->count++] = (series_member){added, stack->frames};
    stack->scratch_bytes = tl_max(stack->scratch_bytes, added->scratch_bytes);
    stack->is_concurrent &= added->is_concurrent;
    if (added->decoded.rows > stack->decoded.rows)
        stack->decoded = added->decoded;
    return TL_OK;
}

static tl_status new_series(size_t count, const char *path, io_stack **stack, tl_error *error) {
    TL_TRY(io_stack_new(sizeof(series_stack) + count * sizeof(series_member), path, read_members,
                        close_members, stack, error));
    (*stack)->is_concurrent = true;
    return TL_OK;
}

tl_status io_join_stacks(io_stack **stack, io_stack **more, tl_error *error) {
    tl_status status = TL_OK;
    io_stack *first = *stack;
    *stack = NULL;
    if (first) {
        TL_STEP(new_series(2, first->path, stack, error));
        TL_STEP(append_member((series_stack *)*stack, first->path, &first, error));
        TL_STEP(append_member((series_stack *)*stack, (*more)->path, more, error));
    } else {
        *stack = *more;
        *more = NULL;
    }
done:
    io_stack_close(&first);
    return status;
}

/* The first file describes the series. Tomolith's metadata counts only if all files have the same.
 */
static void take_description(io_file *whole, const io_file *member, bool is_first) {
    if (is_first) {
        memcpy(whole->spacing_mm, member->spacing_mm, sizeof whole->spacing_mm);
        whole->metadata = json_incref(member->metadata);
        whole->is_complex = member->is_complex;
        json_array_extend(whole->notes, member->notes);
    } else if (whole->metadata && !json_equal(whole->metadata, member->metadata)) {
        io_note(whole, "the files in %s come from several runs, so their metadata is not used",
                whole->data->path);
        json_decref(whole->metadata);
        whole->metadata = NULL;
    }
}

/* The files from `first` on. Threads open them ahead, and leave NULL where they cannot. */
typedef struct batch {
    const io_source *source;
    const char *folder;
    const json_t *names;
    io_hints hints;
    locale_t locale;
    size_t first;
    io_file *files[BATCH_FILES];
} batch;

typedef struct member_path {
    char text[PATH_MAX + NAME_MAX + 2];
} member_path;

static member_path path_of(const batch *some, size_t index) {
    member_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", some->folder,
             some->folder[strlen(some->folder) - 1] == '/' ? "" : "/",
             io_name_at(some->names, index));
    return path;
}

static void open_ahead(void *context, int64_t index, int thread) {
    (void)thread;
    batch *some = context;
    io_hints hints = some->hints;
    hints.is_on_worker = true;
    const locale_t own = uselocale(some->locale);
    some->source->open(path_of(some, some->first + (size_t)index).text, &hints, &some->files[index],
                       NULL);
    uselocale(own);
}

static tl_status add_member(batch *some, series_stack *series, io_file *whole, json_t *motors,
                            tl_error *error) {
    const char *name = io_name_at(some->names, series->count);
    const member_path path = path_of(some, series->count);
    tl_status status;
    io_file *file = some->files[series->count - some->first];
    some->files[series->count - some->first] = NULL;
    if (!file && (status = some->source->open(path.text, &some->hints, &file, error)) != TL_OK) {
        if (!some->source->hints.is_growing || !series->count)
            return status;
        series->stack.unfinished_files = (int64_t)(json_array_size(some->names) - series->count);
        return TL_OK;
    }
    if (file->recorded)
        TL_STEP(TL_FAIL(error, TL_ERROR_DATA, "%s is a whole scan; name it alone", path.text));
    TL_STEP(append_member(series, name, &file->data, error));
    if (whole)
        take_description(whole, file, series->count == 1);
    io_add_motors(motors, file, series->count == 1);
done:
    io_close(file);
    return status;
}

/* Every file's header is read now, so that a stray one stops the job before it starts. A
 * series that is growing ends before the first file that does not open. */
tl_status io_open_series(const io_source *source, const char *path, json_t *names, io_file *whole,
                         io_stack **stack, tl_error *error) {
    const size_t count = json_array_size(names);
    TL_TRY(new_series(count, path, stack, error));
    tl_status status = TL_OK;
    json_t *motors = json_object();
    batch some = {
        source,
        (*stack)->path,
        names,
        {.dataset = source->hints.dataset, .takes_complex = whole && source->hints.takes_complex},
        .locale = uselocale((locale_t)0)};
    for (size_t index = 0; index < count && !(*stack)->unfinished_files; index++) {
        const int64_t left = tl_min((int64_t)(count - index), BATCH_FILES);
        const int threads = (int)tl_min(source->hints.threads, left / FILES_A_THREAD);
        if (index % BATCH_FILES == 0) {
            some.first = index;
            tl_parallel_for(threads, threads > 1 ? left : 0, open_ahead, &some);
        }
        TL_STEP(add_member(&some, (series_stack *)*stack, whole, motors, error));
    }
    if (whole && source->hints.is_scan && !whole->scan.trajectory.angles_rad)
        status = io_take_motor_angles(motors, whole, error);
done:
    for (int i = 0; i < BATCH_FILES; i++)
        io_close(some.files[i]);
    json_decref(motors);
    return status;
}

/* Logs and notes often lie among the data and may change, so only images and files that may
 * describe the scan count as part of the input. */
static bool is_part(const io_source *source, const char *name, bool must_be_numbered) {
    const io_format *named = io_format_named(source->formats, name);
    if (named && named->is_image)
        return !must_be_numbered || isdigit((unsigned char)strrchr(name, '.')[-1]);
    for (const io_format *const *format = source->formats; *format; format++)
        if ((*format)->is_companion && (*format)->is_companion(name))
            return true;
    return io_has_word(name, IO_ANGLE_WORDS);
}

void io_list_series_files(const io_source *source, const char *folder, const char *stem,
                          size_t stem_length, json_t *paths) {
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *name = entry->fts_name;
        if (entry->fts_level == 0)
            continue;
        if (*name == '.' || (entry->fts_info == FTS_D && entry->fts_level > (stem != NULL)))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && is_part(source, name, stem != NULL) &&
                 (!stem || strncmp(name, stem, stem_length) == 0))
            io_add_path(paths, entry->fts_path);
    }
    if (tree)
        fts_close(tree);
}
