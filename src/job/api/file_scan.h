/* Arrays and scans of the public API. Both follow scan_open(), and fill in the file's `info`. */
#ifndef TL_JOB_API_FILE_SCAN_H
#define TL_JOB_API_FILE_SCAN_H

#include "job/api/file.h"

tl_status file_take_array(tl_file *file, tl_error *error);
tl_status file_take_scan(tl_file *file, bool estimates, tl_error *error);

#endif
