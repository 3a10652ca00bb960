/* The library is watched from outside: through its table of imports, and a copy of its back end.
 * On a GPU that is of the CUDA module compiled again, to call ledger_cuda.c. */
#include "ledger.h"
#include "core/context.h"
#include "core/sizes.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_HELD = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry {
    ledger_resource kind;
    const void *handle;
} entries[MOST_HELD];
static ledger_totals totals;
static int refused;

void ledger_open(int refused_request) {
    totals = (ledger_totals){0};
    refused = refused_request;
}

ledger_totals ledger_read(void) {
    return totals;
}

bool ledger_grants(void) {
    pthread_mutex_lock(&lock);
    const bool answer = ++totals.requests != refused;
    pthread_mutex_unlock(&lock);
    return answer;
}

void *ledger_enter(ledger_resource kind, void *handle) {
    pthread_mutex_lock(&lock);
    if (totals.held == MOST_HELD)
        abort();
    if (handle)
        entries[totals.held++] = (struct entry){kind, handle};
    pthread_mutex_unlock(&lock);
    return handle;
}

void ledger_strike(ledger_resource kind, const void *handle) {
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < totals.held && (entries[i].kind != kind || entries[i].handle != handle))
        i++;
    if (i < totals.held)
        entries[i] = entries[--totals.held];
    else if (handle && kind != HEAP)
        totals.strays++;
    pthread_mutex_unlock(&lock);
}

void *ledger_calloc(size_t count, size_t size) {
    return ledger_grants() ? ledger_enter(HEAP, calloc(count, size)) : NULL;
}

static void *watched_malloc(size_t size) {
    return ledger_grants() ? ledger_enter(HEAP, malloc(size)) : NULL;
}

static int watched_posix_memalign(void **memory, size_t alignment, size_t size) {
    if (!ledger_grants() || posix_memalign(memory, alignment, size) != 0)
        return ENOMEM;
    ledger_enter(HEAP, *memory);
    return 0;
}

void ledger_free(void *memory) {
    ledger_strike(HEAP, memory);
    free(memory);
}

static uintptr_t dynamic_entry(const struct link_map *library, int tag) {
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_un.d_val;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers */
static void redirect(const struct link_map *library, int table_tag, int size_tag) {
    const struct {
        const char *name;
        uintptr_t function;
    } watched[] = {{"calloc", (uintptr_t)ledger_calloc},
                   {"malloc", (uintptr_t)watched_malloc},
                   {"posix_memalign", (uintptr_t)watched_posix_memalign},
                   {"free", (uintptr_t)ledger_free}};
    const Elf64_Rela *imports = (const Elf64_Rela *)dynamic_entry(library, table_tag);
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(library, DT_STRTAB);
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < dynamic_entry(library, size_tag) / sizeof *imports; i++)
        for (int k = 0; k < TL_COUNT(watched); k++) {
            if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, watched[k].name) !=
                0)
                continue;
            const uintptr_t slot = library->l_addr + imports[i].r_offset;
            mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE);
            *(uintptr_t *)slot = watched[k].function;
        }
}
/* NOLINTEND(performance-no-int-to-ptr) */

void ledger_watch_heap(void) {
    struct link_map *library;
    Dl_info found;
    if (!dladdr1(tl_version(), &found, (void **)&library, RTLD_DL_LINKMAP))
        abort();
    redirect(library, DT_JMPREL, DT_PLTRELSZ);
    redirect(library, DT_RELA, DT_RELASZ);
}

static const tl_backend *real;

static tl_status ask(tl_error *error) {
    return ledger_grants() ? TL_OK : TL_FAIL(error, TL_ERROR_MEMORY, "out of memory on the device");
}

static ledger_resource buffer_of(tl_memory kind) {
    return kind == TL_MEMORY_PINNED ? PINNED_BUFFER : DEVICE_BUFFER;
}

static tl_status allocate(tl_memory kind, int64_t bytes, void **memory, tl_error *error) {
    *memory = NULL;
    TL_TRY(ask(error));
    TL_TRY(real->allocate(kind, bytes, memory, error));
    ledger_enter(buffer_of(kind), *memory);
    return TL_OK;
}

static void release(tl_memory kind, void *memory) {
    ledger_strike(buffer_of(kind), memory);
    real->release(kind, memory);
}

static tl_status stream_create(tl_stream **stream, tl_error *error) {
    static char token;
    TL_TRY(ask(error));
    TL_TRY(real->stream_create(stream, error));
    /* The CPU's streams are NULL, which would go uncounted. */
    *stream = ledger_enter(STREAM, *stream ? (void *)*stream : &token);
    return TL_OK;
}

static void stream_destroy(tl_stream *stream) {
    ledger_strike(STREAM, stream);
    real->stream_destroy(stream);
}

static tl_status event_create(tl_event **event, tl_error *error) {
    TL_TRY(ask(error));
    TL_TRY(real->event_create(event, error));
    ledger_enter(EVENT, *event);
    return TL_OK;
}

static void event_destroy(tl_event *event) {
    ledger_strike(EVENT, event);
    real->event_destroy(event);
}

static tl_status stream_finish(tl_stream *stream, tl_error *error) {
    __atomic_fetch_add(&totals.waits, 1, __ATOMIC_RELAXED);
    return real->stream_finish(stream, error);
}

static tl_status event_finish(tl_event *event, tl_error *error) {
    __atomic_fetch_add(&totals.waits, 1, __ATOMIC_RELAXED);
    return real->event_finish(event, error);
}

const tl_context *ledger_watch_device(const tl_context *context, int poses_as_gpu) {
    static tl_context watched;
    static tl_backend backend;
    real = context->device.backend;
    if (context->device.info.place == TL_PLACE_CUDA) {
        void *module = dlopen("watched_cuda.so", RTLD_NOW);
        if (!module)
            abort();
        real = ((const tl_backend *(*)(void))dlsym(module, "tl_module_backend"))();
    }
    backend = *real;
    backend.allocate = allocate;
    backend.release = release;
    backend.stream_create = stream_create;
    backend.stream_destroy = stream_destroy;
    backend.event_create = event_create;
    backend.event_destroy = event_destroy;
    backend.stream_finish = stream_finish;
    backend.event_finish = event_finish;
    watched = *context;
    watched.device.backend = &backend;
    if (poses_as_gpu)
        watched.device.info.place = TL_PLACE_CUDA;
    return &watched;
}
