/* The thread that empties a pipe, and the stack that reads what it has kept. */
#include "io/growing/spool.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, PAGE_BYTES = 4096, NAP_MILLISECONDS = 20 };

struct io_spool {
    io_path name;
    int pipe, file; /* `file` is -1 where `memory` holds all */
    char *memory;   /* else it holds one piece */
    int64_t capacity, mapped_bytes;
    pthread_t thread;
    bool has_thread;
    _Atomic int64_t bytes;
    atomic_bool has_ended, has_excess, stops;
    atomic_int cause; /* errno of a failure */
};

bool io_is_pipe(const char *path) {
    struct stat facts;
    return strcmp(path, "-") == 0 ||
           (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
}

/* Gives whether more may come. */
static bool take_piece(io_spool *spool) {
    const int64_t held = spool->bytes, room = spool->capacity - held;
    char excess, *place = !room ? &excess : spool->memory + (spool->file < 0 ? held : 0);
    const ssize_t got = read(spool->pipe, place, (size_t)tl_max(tl_min(room, PIECE_BYTES), 1));
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return true;
    if (got < 0 || (room && spool->file >= 0 && !io_put_at(spool->file, held, place, got))) {
        spool->cause = errno;
        return false;
    }
    spool->has_excess = got && !room;
    spool->bytes += room ? got : 0;
    return got && room;
}

/* Fresh pages take longer than the copy itself, so they are touched while the pipe is empty. */
static void *empty_pipe(void *any_spool) {
    io_spool *spool = any_spool;
    int64_t touched = spool->file < 0 ? 0 : spool->capacity;
    for (bool goes_on = true; goes_on && !spool->stops;) {
        struct pollfd waiting = {spool->pipe, POLLIN, 0};
        touched = tl_max(touched, spool->bytes);
        if (poll(&waiting, 1, touched < spool->capacity ? 0 : NAP_MILLISECONDS) > 0)
            goes_on = take_piece(spool);
        else
            for (const int64_t end = tl_min(touched + PIECE_BYTES / 4, spool->capacity);
                 touched < end; touched += PAGE_BYTES)
                spool->memory[touched] = 0;
    }
    spool->has_ended = true;
    return NULL;
}

tl_status io_spool_open(const char *path, int64_t capacity, const char *folder, io_spool **spool,
                        tl_error *error) {
    TL_TRY(TL_NEW(*spool, 1, path, error));
    io_spool *made = *spool;
    const bool is_input = strcmp(path, "-") == 0;
    snprintf(made->name.text, sizeof made->name.text, "%s", is_input ? "the standard input" : path);
    made->capacity = capacity;
    made->file = -1;
    made->pipe = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (made->pipe < 0)
        return IO_CANNOT_READ(made->name.text, error);
    fcntl(made->pipe, F_SETPIPE_SZ, PIECE_BYTES);
    if (folder && (made->file = io_open_scratch(folder)) < 0)
        return TL_FAIL(error, TL_ERROR_FILE, "%.400s cannot be kept in %.400s: %s", made->name.text,
                       folder, strerror(errno));
    const int64_t bytes = folder ? PIECE_BYTES : capacity;
    void *memory =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
        made->memory = memory;
        made->mapped_bytes = bytes;
        madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
        made->has_thread = pthread_create(&made->thread, NULL, empty_pipe, made) == 0;
    }
    return made->has_thread
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for %.800s", made->name.text);
}

tl_status io_spool_get_state(const io_spool *spool, io_spool_state *state, tl_error *error) {
    state->has_ended = spool->has_ended; /* first, so that the rest is final if it is set */
    state->bytes = spool->bytes;
    state->has_excess = spool->has_excess;
    return spool->cause ? TL_FAIL(error, TL_ERROR_FILE, "%.800s could not be read and kept: %s",
                                  spool->name.text, strerror(spool->cause))
                        : TL_OK;
}

typedef struct spool_stack {
    io_stack stack;
    const io_spool *spool;
    int64_t offset;
    io_encoding encoding;
} spool_stack;

static tl_status read_spooled(io_stack *stack, io_range frames, io_range rows, void *out,
                              tl_error *error) {
    const spool_stack *own = (spool_stack *)stack;
    const io_spool *spool = own->spool;
    const int64_t bytes = rows.count * io_row_bytes(stack);
    for (int64_t i = 0; i < frames.count; i++) {
        const int64_t row = (frames.first + i * frames.step) * stack->rows + rows.first;
        const int64_t offset = own->offset + row * io_row_bytes(stack);
        char *to = (char *)out + i * bytes;
        if (offset + bytes > spool->bytes)
            return TL_FAIL(error, TL_ERROR_DATA, "%s has not given that view yet", stack->path);
        if (spool->file < 0)
            memcpy(to, spool->memory + offset, (size_t)bytes);
        else
            TL_TRY(io_read_at(spool->file, stack->path, offset, bytes, to, error));
    }
    io_decode(own->encoding, out, frames.count * rows.count * stack->columns);
    return TL_OK;
}

tl_status io_spool_open_array(const io_spool *spool, const io_hints *hints, io_file **file,
                              tl_error *error) {
    TL_TRY(io_file_new(spool->name.text, file, error));
    io_stack **stack = &(*file)->data;
    (*file)->format = "raw";
    TL_TRY(io_stack_new(sizeof(spool_stack), spool->name.text, read_spooled, NULL, stack, error));
    spool_stack *own = (spool_stack *)*stack;
    own->spool = spool;
    own->offset = hints->header_bytes;
    own->encoding =
        (io_encoding){hints->type, .swapped = hints->big_endian != IO_HOST_IS_BIG_ENDIAN};
    own->stack.is_concurrent = true;
    return io_stack_shape(*stack, hints->type, hints->ndim, hints->shape, error);
}

io_path io_spool_path(const io_spool *spool) {
    io_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", spool->file);
    return path;
}

void io_spool_close(io_spool *spool) {
    if (!spool)
        return;
    spool->stops = true;
    if (spool->has_thread)
        pthread_join(spool->thread, NULL);
    if (spool->memory)
        munmap(spool->memory, (size_t)spool->mapped_bytes);
    if (spool->pipe >= 0)
        close(spool->pipe);
    if (spool->file >= 0)
        close(spool->file);
    free(spool);
}
