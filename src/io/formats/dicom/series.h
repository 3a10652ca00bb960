/* One DICOM series, of views or of images: what differs from file to file, and one whole header. */
#ifndef TL_IO_DICOM_SERIES_H
#define TL_IO_DICOM_SERIES_H

#include "io/formats/dicom/header.h"
#include "io/formats/dicom/listing.h"

/* Where a file has its pixels. A value is slope * stored + intercept. */
typedef struct dicom_frame {
    const char *name; /* in the listing */
    int64_t offset;
    double slope, intercept;
} dicom_frame;

typedef struct dicom_member {
    dicom_frame frame;
    uint64_t series, uniform; /* hashes; `series` is 0 for a file that is passed over */
    int spectrum;
    double instance; /* 0 if absent */
    double order;    /* what the members are sorted by */
    union {
        struct {
            float angle_rad, z_mm;
            float shifts[3]; /* in the order of their tags */
            float level;     /* from dicom_middle_level() */
        } view;
        struct {
            double position[3];
            float orientation[6], spacing_mm[2]; /* all 0 where absent */
            bool has_position;
        } image;
    };
} dicom_member;

typedef struct dicom_series {
    dicom_listing listing;
    dicom_member *members;
    int64_t count;
    dicom_header header; /* of one member */
    io_path path;        /* of that member */
} dicom_series;

/* Reads every header, and fails unless the files make one series or the hints pick one. The caller
 * frees the series, also after a failure. */
tl_status dicom_series_read(const io_source *source, io_file *file, dicom_series *series,
                            tl_error *error);
void dicom_series_free(dicom_series *series);

/* Sorts the members by their `order`, and then by name. */
void dicom_series_sort(dicom_series *series);

/* How the stored matrix becomes a frame: it is transposed first, and then both axes are reversed.
 */
typedef struct dicom_layout {
    bool is_transposed, is_reversed;
} dicom_layout;

/* The members' values in their order, as float32. The stack takes over the listing. */
tl_status dicom_stack(const io_source *source, dicom_series *series, dicom_layout layout,
                      io_stack **stack, tl_error *error);

/* Each fills in the file from the series, which it sorts. */
tl_status dicom_open_views(const io_source *source, dicom_series *series, io_file *file,
                           tl_error *error);
tl_status dicom_open_images(const io_source *source, dicom_series *series, io_file *file,
                            tl_error *error);

#endif
