/* DICOM: a folder or a single file of CT images, or of projections in DICOM-CT-PD. */
#include "io/formats/dicom/series.h"
#include "io/formats/dicom/write.h"

static tl_status open_series(const io_source *source, io_file *file, tl_error *error) {
    tl_status status;
    dicom_series series;
    TL_STEP(dicom_series_read(source, file, &series, error));
    status = (dicom_is_view(&series.header) ? dicom_open_views : dicom_open_images)(source, &series,
                                                                                    file, error);
done:
    dicom_series_free(&series);
    return status;
}

const io_format io_dicom_format = {
    .name = "DICOM series",
    .extensions = {".dcm", ".dcm/"},
    .is_folder = true,
    .recognizes = dicom_recognizes_folder,
    .open = open_series,
    .digest = dicom_digest,
    .writer = &io_dicom_writer,
};

const io_format io_dicom_file_format = {
    .name = "DICOM",
    .extensions = {".dcm"},
    .recognizes = dicom_recognizes_file,
    .open = open_series,
};
