/* Keeping the first failure of a parallel loop. */
#include "io/formats/dicom/loop.h"
#include "core/parallel.h"
#include <pthread.h>
#include <stdatomic.h>

typedef struct loop {
    dicom_step *step;
    void *context;
    _Atomic int64_t failed_at;
    tl_status status;
    tl_error *error;
} loop;

static void run_step(void *context, int64_t index, int thread) {
    static pthread_mutex_t failing = PTHREAD_MUTEX_INITIALIZER;
    loop *all = context;
    tl_error why;
    const tl_status status =
        index < all->failed_at ? all->step(all->context, index, thread, &why) : TL_OK;
    if (status == TL_OK)
        return;
    pthread_mutex_lock(&failing);
    if (index < all->failed_at) {
        all->failed_at = index;
        all->status = TL_FAIL(all->error, status, "%s", why.message);
    }
    pthread_mutex_unlock(&failing);
}

tl_status dicom_for_each(int threads, int64_t count, dicom_step *step, void *context,
                         tl_error *error) {
    loop all = {step, context, count, TL_OK, error};
    tl_parallel_in_order(threads, count, run_step, &all);
    return all.status;
}
