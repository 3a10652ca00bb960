/* Where a volume lies and what its stored numbers mean, as the metadata of any format has them. */
#ifndef TL_IO_PLACEMENT_H
#define TL_IO_PLACEMENT_H

#include "io/file.h"

/* Members of the metadata. A value is slope * stored + intercept, and the middle of the volume is
 * at [x, y, z]. The axes are present only if they are not Tomolith's own. */
#define IO_SLOPE_KEY "value-slope"
#define IO_INTERCEPT_KEY "value-intercept"
#define IO_MIDDLE_KEY "volume-middle"
#define IO_AXES_KEY "volume-axes"
#define IO_THICKNESS_KEY "slice-thickness"
#define IO_LACKS_SPACING_KEY "lacks-spacing"

/* Whether the values are Hounsfield units, and what water attenuates in a mm. */
#define IO_HOUNSFIELD_KEY "is-hounsfield"
#define IO_WATER_KEY "water-per-mm"
#define IO_MODALITY_KEY "modality"

/* A clinical scan and its volumes have the patient's z of the scan's origin. The scan's x then runs
 * to the patient's left, and its z to the feet. */
#define IO_TABLE_KEY "table-position"

/* A slope of 0 means that the values are stored as they are. */
typedef struct io_scale {
    double slope, intercept;
} io_scale;

typedef struct io_placement {
    bool has_middle;
    bool has_own_axes; /* columns run along +x, lines along -y and slices along -z */
    double middle[3];  /* in mm, or in voxels where the spacing is unknown */
    double axes[3][3]; /* the unit vectors along which columns, lines and slices are counted */
} io_placement;

typedef struct io_units {
    bool is_hounsfield;
    double water_per_mm; /* 0 where unknown */
} io_units;

/* All three accept NULL. */
io_units io_units_of(const json_t *metadata);
io_scale io_scale_of(const json_t *metadata);
io_placement io_placement_of(const json_t *metadata);

/* Moves a volume's placement from the frame of its scan to the patient's, if the scan is clinical.
 * The second gives it in the scan's frame again. */
void io_place_in_patient(json_t *metadata, const json_t *scan_metadata);
io_placement io_placement_in_scan(const json_t *metadata);

/* A volume's grid as the headers of medical formats have it, with columns first. */
typedef struct io_grid {
    int64_t extents[3];
    double spacing[3]; /* 1 where it is unknown */
    double axes[3][3];
    double origin[3]; /* the middle of the first voxel */
} io_grid;

/* `shape` and `spacing_mm` have frames first. */
io_grid io_grid_of(const io_placement *placement, const int64_t shape[3],
                   const double spacing_mm[3]);

/* The x and y of DICOM and ITK point the other way from NIfTI's, which are Tomolith's. This turns a
 * grid from either into the other, so that all formats show a volume in the same place. */
void io_turn_grid(io_grid *grid);

/* The angle between the slices' normal and the step from one to the next; 0 if it is negligible. */
double io_shear_deg(const io_grid *grid);

/* These two put what a header says into the file's metadata. The header has the last word, as
 * other programs change it and carry Tomolith's metadata along. A scale that is not Tomolith's
 * own is applied, so the data then read as float32. */
void io_state_grid(io_file *file, const io_grid *grid);
tl_status io_state_scale(io_file *file, io_scale scale, tl_error *error);

#endif
