/* Outputs that are folders, and the files in them. */
#ifndef TL_IO_SINK_FOLDER_H
#define TL_IO_SINK_FOLDER_H

#include "io/sink/output.h"

/* Fails unless the name is free, an empty folder, or with `replace` a folder of members only. */
tl_status io_folder_check(const char *path, io_member_test *is_member, bool replace,
                          tl_error *error);
tl_status io_folder_take_name(const io_output *output, tl_error *error);

/* Whether the first bytes of a file hold this text. */
bool io_member_has_mark(const char *path, const char *mark);

/* A new file in the temporary folder, with the folders that its name asks for. Several threads may
 * make them at once. `*member` is a copy of the output for that file, until io_leave(). */
tl_status io_member_open(const io_output *output, const char *name, io_output *member,
                         tl_error *error);
tl_status io_member_write(const io_output *output, const char *name, const void *data,
                          int64_t bytes, tl_error *error);

/* io_leave(), whether or not the writing ended with a `status` of TL_OK. */
tl_status io_member_close(io_output *member, tl_status status, tl_error *error);

#endif
