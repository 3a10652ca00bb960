/* Putting the metal back into slices that were made without it. */
#ifndef TL_JOB_METAL_RETURN_H
#define TL_JOB_METAL_RETURN_H

#include "job/ct/artifacts/metal_model.h"

/* Both arrays hold the job's slices from `first`, where its kernels run. A voxel of `mended` takes
 * the value in `plain` if that is above the threshold, and the model has metal beside it; likewise
 * for a core. */
tl_status metal_put_back(const metal_model *model, const setup *made, const tl_array *plain,
                         const tl_array *mended, int64_t first, tl_error *error);

#endif
