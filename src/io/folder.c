/* Reading a series of image files as one stack, with one file open at a time. */
#include "io/folder_listing.h"
#include <inttypes.h>
#include <limits.h>
#include <string.h>

typedef struct folder_stack {
    io_stack stack;
    json_t *names;
    int64_t *ends; /* for each file, the frames up to and including its own */
    io_file *current;
    size_t current_index;
} folder_stack;

static const char *name_at(const json_t *names, size_t index) {
    return json_string_value(json_array_get(names, index));
}

static tl_status open_member(folder_stack *folder, size_t index, tl_error *error) {
    if (folder->current && folder->current_index == index)
        return TL_OK;
    io_close(folder->current);
    folder->current_index = index;
    const char *base = folder->stack.path;
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s%s%s", base, base[strlen(base) - 1] == '/' ? "" : "/",
             name_at(folder->names, index));
    return io_open(path, NULL, &folder->current, error);
}

static tl_status read_members(io_stack *stack, io_range frames, io_range rows, void *out,
                              tl_error *error) {
    folder_stack *folder = (folder_stack *)stack;
    size_t index = 0;
    for (int64_t i = 0; i < frames.count; i++) {
        const int64_t frame = frames.first + i * frames.step;
        while (folder->ends[index] <= frame)
            index++;
        TL_TRY(open_member(folder, index, error));
        io_stack *member = folder->current->data;
        if (!io_frames_match(member, stack))
            return TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, member->path);
        TL_TRY(io_read(member, io_span(frame - (index ? folder->ends[index - 1] : 0), 1), rows,
                       (char *)out + i * rows.count * io_row_bytes(stack), error));
    }
    return TL_OK;
}

static void close_members(io_stack *stack) {
    folder_stack *folder = (folder_stack *)stack;
    io_close(folder->current);
    json_decref(folder->names);
    free(folder->ends);
    free(folder);
}

/* Every file's header is read now, so that a stray one stops the job before it starts. */
tl_status io_open_series(const char *path, json_t *names, io_stack **stack, tl_error *error) {
    TL_TRY(io_stack_new(sizeof(folder_stack), path, read_members, close_members, stack, error));
    folder_stack *folder = (folder_stack *)*stack;
    folder->names = json_incref(names);
    const size_t count = json_array_size(names);
    TL_TRY(TL_NEW(folder->ends, (int64_t)count, path, error));
    for (size_t index = 0; index < count; index++) {
        TL_TRY(open_member(folder, index, error));
        const io_stack *member = folder->current->data;
        TL_TRY(io_stack_append(*stack, name_at(names, index), member->type,
                               (int64_t[]){member->frames, member->rows, member->columns}, error));
        folder->ends[index] = folder->stack.frames;
        folder->stack.scratch_bytes = tl_max(folder->stack.scratch_bytes, member->scratch_bytes);
        if (member->decoded.rows > folder->stack.decoded.rows)
            folder->stack.decoded = member->decoded;
    }
    return TL_OK;
}

static tl_status open_references(const char *path, json_t *names, const char *role, io_file *file,
                                 io_stack **stack, tl_error *error) {
    const size_t count = json_array_size(names);
    if (count == 0)
        return TL_OK;
    TL_TRY(io_open_series(path, names, stack, error));
    io_note(file, "took %" PRId64 " frame(s) in %s as %s, going by the names: %s%s%s",
            (*stack)->frames, path, role, name_at(names, 0), count > 1 ? " to " : "",
            count > 1 ? name_at(names, count - 1) : "");
    return TL_OK;
}

tl_status io_open_folder(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    const char *path = source->path;
    json_t *names[ROLE_COUNT] = {json_array(), json_array(), json_array()};
    if (source->hints.ndim > 0)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT,
                        "%s is a folder, but --shape describes one raw file; leave it out, or join "
                        "the files into one",
                        path));
    TL_STEP(io_list_folder(source, names, file, error));
    TL_STEP(io_open_series(path, names[ROLE_DATA], &file->data, error));
    TL_STEP(open_references(path, names[ROLE_FLATS], "flats", file, &file->flats, error));
    TL_STEP(open_references(path, names[ROLE_DARKS], "darks", file, &file->darks, error));
    memcpy(file->spacing_mm, ((folder_stack *)file->data)->current->spacing_mm,
           sizeof file->spacing_mm);
    const bool is_png = io_has_extension(name_at(names[ROLE_DATA], 0), ".png");
    file->format = is_png ? "PNG folder" : "TIFF folder";
done:
    for (int role = 0; role < ROLE_COUNT; role++)
        json_decref(names[role]);
    return status;
}
