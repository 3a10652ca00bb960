/* A series of image files as one stack. */
#ifndef TL_IO_COMMON_SERIES_H
#define TL_IO_COMMON_SERIES_H

#include "io/format.h"

static inline const char *io_name_at(const json_t *names, size_t index) {
    return json_string_value(json_array_get(names, index));
}

/* The files of a JSON array of `names` in the folder `path`. Unless it is NULL, `whole` takes the
 * spacing, the metadata and the notes of the first, and any angles that all record. */
tl_status io_open_series(const io_source *source, const char *path, json_t *names, io_file *whole,
                         io_stack **stack, tl_error *error);

/* Moves the frames of `*more`, which must be alike, to the end of `*stack`, which may be NULL. */
tl_status io_join_stacks(io_stack **stack, io_stack **more, tl_error *error);

/* Adds the paths of a folder's images and of the files that may describe them. With a `stem`, it
 * adds only names that begin so and only numbered images, also from the folders just inside. */
void io_list_series_files(const io_source *source, const char *folder, const char *stem,
                          size_t stem_length, json_t *paths);

#endif
