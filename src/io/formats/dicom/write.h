/* Writing a DICOM series: CT images of a volume, or DICOM-CT-PD views of a scan. */
#ifndef TL_IO_DICOM_WRITE_H
#define TL_IO_DICOM_WRITE_H

#include "io/formats/dicom/patient.h"
#include "io/sink/output.h"

extern const io_writer io_dicom_writer;

/* A view in the format's own terms. */
typedef struct dicom_pose {
    double angle_rad, z_mm, shifts[3];
} dicom_pose;

typedef struct dicom_writing {
    dicom_draft shared; /* what all files have */
    uint64_t random[2]; /* from which their UIDs come */
    io_scale scale;     /* from the numbers that are given to the values of the files */
    bool is_hounsfield; /* those values are */
    dicom_pose *poses;  /* of a scan; NULL for a volume */
    bool is_reversed;   /* both axes of its detector are */
    float *fields[2];   /* its mean flat and dark; NULL where absent */
} dicom_writing;

/* Each adds what the files of its kind share. */
tl_status dicom_start_images(const io_output *output, dicom_writing *state, tl_error *error);
tl_status dicom_start_views(const io_output *output, dicom_writing *state, tl_error *error);

/* Each turns a frame's `values`, which it may change, into the pixels and attributes of its file.
 */
tl_status dicom_make_image(const io_output *output, int64_t index, float *values, uint16_t *pixels,
                           dicom_draft *draft, tl_error *error);
tl_status dicom_make_view(const io_output *output, int64_t index, float *values, uint16_t *pixels,
                          dicom_draft *draft, tl_error *error);

/* The least and the greatest of the values of frame `index`, which must be finite. */
tl_status dicom_extremes(const io_output *output, int64_t index, const float *values,
                         double extremes[2], tl_error *error);

#endif
