/* The patient and the study of an input, on their way to the series that is derived from it. */
#ifndef TL_IO_DICOM_PATIENT_H
#define TL_IO_DICOM_PATIENT_H

#include "io/file.h"
#include "io/formats/dicom/encode.h"
#include "io/formats/dicom/header.h"

/* Gives the file Tomolith's metadata from the header, if that has any, and in it the attributes
 * that are carried over. */
void dicom_take_metadata(const dicom_header *header, const char *path, io_file *file);

/* Sets those attributes from an output's metadata, which may be NULL. */
void dicom_put_patient(const json_t *metadata, dicom_draft *draft);

/* How the patient lies in the gantry. A scan is given in a frame whose x runs to the patient's
 * left, y to the front and z to the feet, so that slices look as radiologists expect. In the terms
 * of DICOM-CT-PD, a view's angle is then pi + sign * phi - roll_rad, and its height -sign * z. */
typedef struct dicom_posture {
    int sign; /* 1 for head first, and -1 for feet first */
    double roll_rad;
} dicom_posture;

/* From a PatientPosition such as "HFS". If that is unknown, it gives false and the same as "HFS".
 */
bool dicom_posture_of(const char *position, dicom_posture *posture);

#endif
