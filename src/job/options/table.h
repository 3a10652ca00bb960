/* Every option of every command. A row gives the flag, the key in a config file, the name for
 * tl_job_set(), the Python keyword, the field in `settings`, the help and the key in the summary.
 *
 *     OPTION(commands, name, kind, field, argument, help, more members of option_row...)
 *     ALSO(...) is the same for a field that another row declares, as other commands word it.
 *     SECTION(commands, title) starts a part of the help.
 *
 * The words of a choice are in the order of their enumeration. A file that includes this one first
 * defines the three macros. */

SECTION(WRITERS, "Output")
OPTION(CT | DENOISE, "output", TEXT, output, "FILE",
       ".tif .h5 .npy .nii[.gz] .mha .mhd .zarr .dcm FOLDER/; .png: one slice", .letter = 'o',
       .traits = MAY_DIFFER | KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT | DENOISE, "preview", TEXT, preview, "FILE.png", "a picture of the middle slice as well",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "preview-planes", CHOICE, preview_planes, "1|3",
       "3 shows three orthogonal slices through the middle (default 1)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT | OCT, "sweep", TEXTS, sweep, "FLAG=A,B,C",
       "-o FILE.png shows the middle image for each value; or FLAG=A:B:STEP",
       .traits = UNLISTED | TERMINAL_ONLY)
OPTION(CT, "output-type", CHOICE, output_type, "f32|u16|u8|i16", "(default f32, or i16 in DICOM)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "range", SPAN, range, "LOW:HIGH",
       "the values that the integers span (default: all in the volume)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
ALSO(CENTER, "output", TEXT, output, "FILE.png", "write a labeled montage of trial slices",
     .letter = 'o')
OPTION(CENTER, "row", COUNT, row, "N",
       "the montage's row (default: the middle); without -o, print its column", .most = INT32_MAX)
OPTION(CENTER, "trials", COUNT, trials, "N", "slices on the montage (default 9)", .least = 1,
       .most = 100)
OPTION(CENTER, "trial-step", POSITIVE, trial_step, "COLUMNS",
       "from one trial axis to the next (default 1)")
ALSO(INFO, "output", TEXT, output, "FILE.svg", "a drawing of the scan's set-up", .letter = 'o')
ALSO(PROJECT, "output", TEXT, output, "FILE",
     "the scan: .h5 holds all of it; .tif or .npy; or .png for one view", .letter = 'o',
     .traits = MAY_DIFFER)
ALSO(PROJECT, "preview", TEXT, preview, "FILE.png", "a picture of the middle view as well")
OPTION(PROJECT, "shape", EXTENTS, shape, "VIEWS[,ROWS],COLUMNS", "of the scan", .least = 2,
       .most = 3)
ALSO(SIMULATE, "output", TEXT, output, "FILE", "the scan: .h5 holds all of it; .tif, .npy or .png",
     .letter = 'o')
OPTION(SIMULATE, "truth", TEXT, truth, "FILE", "the phantom as a volume, to compare with")
ALSO(OCT, "output", TEXT, output, "FILE",
     ".tif, .h5, .npy, .nii[.gz], .mha, .mhd, .zarr, FOLDER/; .png: one B-scan", .letter = 'o',
     .traits = MAY_DIFFER)
ALSO(OCT, "preview", TEXT, preview, "FILE.png", "a picture of the middle B-scan as well")
OPTION(OCT, "output-values", CHOICE, output_values, "db|linear|complex|raw|gray|rgba",
       "raw is the spectra with no FFT; gray and rgba have 8 bits (default db)")
OPTION(OCT, "depths", RANGE, depths, "A:B", "keep only these bins (default: the first half)",
       .most = 2)
ALSO(OCT, "range", SPAN, range, "DB:DB",
     "black and white, in the units of the values (default: from the image)")
OPTION(OCT, "pixel", LENGTHS, pixel, "MM[,MM]",
       "between A-scans, and between B-scans if that differs", .least = 1, .most = 2)
OPTION(OCT, "depth-pixel", POSITIVE, depth_pixel, "MM",
       "an unpadded bin in air (default: from --wavelengths)")
OPTION(OCT, "refractive-index", POSITIVE, refractive_index, "N",
       "of the sample, for the depth scale (default 1)", .preset = "1")
ALSO(CALIBRATE, "output", TEXT, output, "FILE", "the calibration", .letter = 'o')
OPTION(CALIBRATE, "plot", TEXT, plot, "FILE.svg",
       "peak width and fall-off against depth (default: beside the output)")
ALSO(SIMULATE_OCT, "output", TEXT, output, "FILE", "the spectra: .npy, .tif or .h5", .letter = 'o')
ALSO(SIMULATE_OCT, "truth", TEXT, truth, "FILE", "the true calibration")
OPTION(PROBE, "output", TEXTS, outputs, "FILE",
       ".html with plots, .json for --report, or .csv; may be repeated", .letter = 'o')
OPTION(WRITERS, "force", SWITCH, force, NULL, "replace an existing output",
       .traits = UNLISTED | KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(STREAMS, "resume", SWITCH, resume, NULL, "go on from where an interrupted run ended",
       .traits = UNLISTED | KEEPS_ESTIMATES)
OPTION(CT | CENTER, "scratch", TEXT, scratch, "FOLDER",
       "for decoded or piped input beyond --memory (default: the output's)", .traits = UNLISTED)

SECTION(SIMULATE, "Scan")
OPTION(SIMULATE, "phantom", CHOICE, phantom, "shepp-logan|disc|balls",
       "scaled to the field of view (default shepp-logan)", .preset = "shepp-logan")
ALSO(SIMULATE, "shape", EXTENTS, shape, "VIEWS[,ROWS],COLUMNS",
     "(default 720,8,512; for a cone 360,128,128)", .least = 2, .most = 3)
OPTION(SIMULATE, "flats", LEVEL, flats, "LEVEL",
       "write counts and flats, with this many photons in the open beam")
OPTION(SIMULATE, "darks", LEVEL, darks, "LEVEL",
       "add a dark signal of this many counts, and write darks")
OPTION(SIMULATE, "noise", SWITCH, noise, NULL,
       "add photon noise (to 20,000 photons, without --flats)")
OPTION(SIMULATE, "seed", COUNT, seed, "N", "of the noise (default 1)", .most = INT32_MAX)

SECTION(BEAMS, "Geometry")
OPTION(BEAMS, "geometry", CHOICE, geometry, "parallel|fan|cone",
       "the beam; in the first two every row is a slice (default parallel)", .traits = PLACES_RAYS)
OPTION(BEAMS, "detector", CHOICE, detector, "flat|curved",
       "curved is an arc about the source (default flat)", .traits = PLACES_RAYS)
OPTION(BEAMS, "source-axis", POSITIVE, source_axis, "MM", "from the source to the rotation axis",
       .traits = PLACES_RAYS)
OPTION(BEAMS, "source-detector", POSITIVE, source_detector, "MM", "from the source to the detector",
       .traits = PLACES_RAYS)
ALSO(BEAMS, "pixel", LENGTHS, pixel, "MM[,MM]",
     "the detector's pitch: width, and height if it differs", .least = 1, .most = 2,
     .topic = "pitch", .traits = PLACES_RAYS)
OPTION(BEAMS, "pixel-angle", POSITIVE, pixel_angle, "DEG",
       "the pitch of a curved detector, as an angle", .topic = "pitch", .traits = PLACES_RAYS)
OPTION(SCANS, "center", LEVEL_OR_AUTO, center, "COLUMN|auto",
       "where the axis is seen, from 0 (default auto)",
       .traits = PLACES_RAYS | KEEPS_BUFFERS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "center", LEVEL, center, "COLUMN",
     "where the axis is seen, from 0 (default: the middle)")
OPTION(SCANS, "center-row", NUMBER_OR_AUTO, center_row, "ROW|auto",
       "of a cone beam's central ray (default: the middle, if the data agree)",
       .traits = PLACES_RAYS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "center-row", NUMBER, center_row, "ROW",
     "of a cone beam's central ray (default: the middle)")
OPTION(SCANS, "lean", LEVEL_OR_AUTO, lean, "DEG|auto",
       "to higher columns in lower rows (default: auto if --center is)",
       .traits = PLACES_RAYS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "lean", LEVEL, lean, "DEG",
     "of a cone beam's axis, to higher columns in lower rows")
OPTION(SCANS, "detector-tilt", NUMBER_OR_AUTO, detector_tilt, "DEG|auto",
       "takes a cone beam's last row away from the source", .traits = PLACES_RAYS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "detector-tilt", NUMBER, detector_tilt, "DEG",
     "takes a cone beam's last row away from the source")
OPTION(SCANS, "detector-yaw", NUMBER_OR_AUTO, detector_yaw, "DEG|auto",
       "takes its last column away from the source", .traits = PLACES_RAYS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "detector-yaw", NUMBER, detector_yaw, "DEG",
     "takes its last column away from the source")
OPTION(BEAMS, "helix", NUMBER, helix, "MM", "a cone beam's source rises so much a turn",
       .topic = "table", .traits = PLACES_RAYS)
OPTION(BEAMS, "heights", TEXT, heights, "FILE",
       "the source's z in each view, in mm: a helix's table positions", .topic = "table",
       .traits = NAMES_INPUT | PLACES_RAYS)
OPTION(BEAMS, "spot-shifts", TEXT, spot_shifts, "U,V,Z/U,V,Z|FILE",
       "of a flying focal spot in mm: across the beam, along it, up; they repeat",
       .traits = NAMES_INPUT | PLACES_RAYS)
OPTION(SCANS, "laminography", NUMBER_OR_AUTO, laminography, "DEG|auto",
       "its central ray climbs at this angle through the axis",
       .traits = PLACES_RAYS | TUNED_BY_EYE)
ALSO(SIMULATE | PROJECT, "laminography", NUMBER, laminography, "DEG",
     "its central ray climbs at this angle through the axis")
OPTION(BEAMS, "vectors", TEXT, vectors, "FILE",
       "any cone-beam orbit: 12 values a view in mm, as ASTRA's cone_vec",
       .traits = NAMES_INPUT | PLACES_RAYS)
OPTION(SCANS, "flip-columns", SWITCH, flip_columns, NULL,
       "mirror the detector; --center counts after it", .traits = READS_INPUT)
OPTION(SCANS, "shifts", TEXT, shifts, "FILE|auto|none",
       "undo these movements of each view (default auto: as the scan records)",
       .traits = NAMES_INPUT)
OPTION(CT, "align", SWITCH, align, NULL, "find each view's movement from the scan, and undo it")
OPTION(CT, "save-shifts", TEXT, save_shifts, "FILE", "write the movements as text, for --shifts",
       .traits = MAY_DIFFER | KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(BEAMS, "angles", SPAN_OR_FILE, angles, "START:STOP|FILE",
       "of all views, in degrees; STOP is excluded, and a file lists each", .topic = "angles",
       .traits = NAMES_INPUT | PLACES_RAYS | KEEPS_BUFFERS)
OPTION(BEAMS, "angle-step", NUMBER, angle_step, "DEG", "from one view to the next, starting at 0",
       .topic = "angles", .traits = PLACES_RAYS | KEEPS_BUFFERS)
OPTION(SCANS, "views", RANGE, views, "A:B[:STEP]", "use only these views", .most = 3,
       .traits = READS_INPUT)
OPTION(SCANS, "skip-views", TEXT, skip_views, "A:B,...|auto|none",
       "leave these out (default auto: those without beam)")

SECTION(FILES, "Input")
ALSO(SCANS, "flats", LEVEL_OR_FILE, flats, "FILE|LEVEL|auto",
     "the open beam; auto takes it from the detector's edges",
     .traits = NAMES_INPUT | READS_INPUT | KEEPS_BUFFERS)
ALSO(SCANS, "darks", LEVEL_OR_FILE, darks, "FILE|LEVEL", "the signal without beam",
     .traits = NAMES_INPUT | READS_INPUT | KEEPS_BUFFERS)
OPTION(SCANS, "monitor", TEXT, monitor, "FILE|auto|none",
       "the beam's strength in each view (default auto: the scan's own list)",
       .traits = NAMES_INPUT | READS_INPUT)
OPTION(SCANS, "values", CHOICE, values, "counts|transmission|attenuation",
       "(default: counts for integers or with flats, else as they look)", .traits = READS_INPUT)
OPTION(SCANS, "negate", SWITCH, negate, NULL, "the values are ln(I/I0), so change their sign",
       .traits = READS_INPUT)
OPTION(SCANS, "bad-pixels", TEXT, bad_pixels, "FILE|auto|none",
       "an image, not 0 at those to fill in besides the ones that are found",
       .traits = NAMES_INPUT | READS_INPUT)
OPTION(SCANS, "bin", EXTENTS, bin, "N[,ROWS]",
       "average pixels; --pixel, --center and --center-row stay the file's", .least = 1, .most = 2,
       .traits = READS_INPUT)
OPTION(SCANS, "beam-hardening", TERMS_OR_AUTO, beam_hardening, "C1,C2[,C3,C4,C5]|auto",
       "a line integral p becomes C1 p + C2 p^2 + ...; auto finds them", .least = 2, .most = 5,
       .traits = KEEPS_BUFFERS | TUNED_BY_EYE)
OPTION(SCANS, "layout", CHOICE, layout, "projections|sinograms",
       "what the file's frames are (default projections)", .traits = READS_INPUT)
OPTION(FILES, "dataset", TEXT, dataset, "NAME",
       "which array of an HDF5 or MATLAB file, or series of a folder", .traits = READS_INPUT)
OPTION(SCANS, "conventions", CHOICE, conventions, "auto|stated",
       "of DICOM-CT-PD: auto checks its signs against the data", .traits = READS_INPUT)
OPTION(SCANS, "key-dataset", TEXT, key_dataset, "NAME",
       "which HDF5 array marks projections (0), flats (1) and darks (2)", .traits = READS_INPUT)
OPTION(SCANS, "angle-dataset", TEXT, angle_dataset, "NAME", "which HDF5 array holds the angles",
       .traits = READS_INPUT)
ALSO(SCANS | COMPARE | PLAIN_ARRAY, "shape", EXTENTS, shape, "VIEWS[,ROWS],COLUMNS",
     "of a raw file", .least = 2, .most = 3, .traits = READS_INPUT)
ALSO(DENOISE, "shape", EXTENTS, shape, "[SLICES,]LINES,COLUMNS", "of a raw file", .least = 2,
     .most = 3, .traits = READS_INPUT)
OPTION(PROJECT, "volume-shape", EXTENTS, volume_shape, "[SLICES,]LINES,COLUMNS", "of a raw file",
       .least = 2, .most = 3, .traits = READS_INPUT)
OPTION(FILES, "type", CHOICE, type, "f32|f64|u8|i8|u16|i16|u32|i32|u64|i64",
       "of a raw file (default f32)", .traits = READS_INPUT)
OPTION(FILES, "header", BYTES, header, "BYTES", "to skip at the start of a raw file",
       .traits = READS_INPUT)
OPTION(FILES, "byte-order", CHOICE, byte_order, "little|big", "of a raw file (default little)",
       .traits = READS_INPUT)

SECTION(CT | OCT, "Following")
OPTION(CT, "follow", SWITCH, follow, NULL, "the input is a pipe, or is still being written",
       .traits = UNLISTED | READS_INPUT)
ALSO(OCT, "follow", SWITCH, follow, NULL,
     "the input is a pipe, whose B-scans are shown as they come", .traits = UNLISTED | READS_INPUT)
OPTION(CT, "expect", NUMBERS, expect, "VIEWS[,FLATS]",
       "the scan ends with so many views, and so many flats and darks", .least = 1, .most = 2,
       .traits = UNLISTED | READS_INPUT)
OPTION(CT, "idle-time", POSITIVE, idle_time, "SECONDS",
       "or when nothing has come for so long (default 30 to 600)", .traits = UNLISTED)

SECTION(CT, "Time series")
OPTION(CT, "series", EXTENTS, series, "VIEWS[:STEP]",
       "a volume from each run of so many views; a 4D input needs none", .least = 1, .most = 2,
       .traits = READS_INPUT)
OPTION(CT | PLAIN_ARRAY, "time-point", COUNT, time_point, "N",
       "make only this volume of the series, from 0", .most = INT32_MAX,
       .traits = READS_INPUT | KEEPS_BUFFERS)

SECTION(CT, "Corrections")
OPTION(CT, "flat-mode", CHOICE, flat_mode, "mean|interpolate",
       "(default: interpolate, if the file has flats from several times)")
OPTION(CT, "zingers", SWITCH, zingers, NULL, "replace bright specks", .traits = KEEPS_ESTIMATES)
OPTION(CT, "zinger-threshold", POSITIVE, zinger_threshold, "SHARE",
       "of the open beam, by which they stand out (default 0.1)", .traits = KEEPS_ESTIMATES)
OPTION(CT, "rings", SWITCH, rings, NULL, "remove the stripes that become rings",
       .traits = KEEPS_ESTIMATES)
OPTION(CT, "ring-width", EXTENTS, ring_width, "N[,N]",
       "to filter small and large stripes (default 21,51 over --bin)", .least = 1, .most = 2,
       .traits = KEEPS_ESTIMATES)
OPTION(CT, "ring-snr", POSITIVE, ring_snr, "RATIO",
       "lower finds more large and dead stripes (default 3)", .traits = KEEPS_ESTIMATES)
OPTION(CT, "paganin", POSITIVE, paganin, "DELTA/BETA",
       "phase retrieval; needs --pixel, --energy and --distance", .traits = KEEPS_ESTIMATES)
OPTION(CT, "energy", POSITIVE, energy, "KEV", "of the beam",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "distance", POSITIVE, distance, "MM", "from the object to the detector",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "metal", SWITCH, metal, NULL, "remove the streaks of metal, and put the metal back")
OPTION(CT, "metal-threshold", POSITIVE, metal_threshold, "MU",
       "in 1/mm, above which a voxel is metal (default: from the scan)", .traits = KEEPS_ESTIMATES)
OPTION(CT, "mask", SWITCH, mask, NULL, "blank each slice outside the circle that fits it",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "mask-radius", POSITIVE, mask_radius, "SHARE", "of that circle's radius (default 1)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)

SECTION(BEAMS, "Volume")
OPTION(SETUPS, "size", SIDES, size, "N|COLUMNSxLINES",
       "voxels across a slice (default: the field's width)", .most = TL_CT_MAX_SIZE)
OPTION(SETUPS, "voxel", POSITIVE, voxel, "MM", "(default: the pitch divided by the magnification)")
ALSO(PROJECT, "voxel", POSITIVE, voxel, "MM", "(default: the volume's own)")
OPTION(PROJECT, "hounsfield", POSITIVE, hounsfield, "MU_WATER",
       "the volume is in Hounsfield units (default: as `ct` wrote it)")
OPTION(BEAMS, "volume-center", NUMBERS, volume_center, "X,Y,Z",
       "the volume's middle, in mm from the axis; Z is for cone beam", .least = 2, .most = 3)
OPTION(SETUPS, "slice-spacing", POSITIVE, slice_spacing, "MM",
       "from slice to slice (default: --voxel in cone beam, otherwise a row)")
ALSO(PROJECT, "slice-spacing", POSITIVE, slice_spacing, "MM",
     "from slice to slice (default: --voxel if given, or the volume's own)")
OPTION(SETUPS, "slice-thickness", POSITIVE, slice_thickness, "MM",
       "over which a slice is the mean (default: the spacing)")
OPTION(SETUPS, "slice-count", COUNT, slice_count, "N",
       "in a cone beam's volume (default: the height that is seen)", .least = 1,
       .most = TL_CT_MAX_SIZE)
OPTION(CT | INFO, "slices", RANGE, slices, "A:B", "reconstruct only these of the volume's slices",
       .most = 2, .traits = KEEPS_ESTIMATES)
ALSO(CT | INFO, "hounsfield", POSITIVE, hounsfield, "MU_WATER",
     "write Hounsfield units, given water's attenuation in 1/mm",
     .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT | INFO, "method", CHOICE, method, "fbp|sirt|sart|cgls|mlem|tv|fourier|mbir|hierarchical",
       "(default fbp, which in a cone is FDK; or a faster one for a wide beam)")
OPTION(SCANS, "filter", CHOICE, filter, "ramp|shepp-logan|cosine|hamming|hann|parzen|none",
       "from sharpest to smoothest (default ramp)", .preset = "ramp",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(SCANS, "object-width", POSITIVE, object_width, "RATIO",
       "over the detector's, for padding; 1 pads with zeros (default: measured)",
       .traits = KEEPS_BUFFERS | TUNED_BY_EYE)
OPTION(CT | INFO, "air-level", NUMBER, air_level, "INTEGRAL",
       "the line integral of the air, to be subtracted (default: measured)",
       .traits = KEEPS_BUFFERS | TUNED_BY_EYE)

SECTION(CT, "Iterative methods")
OPTION(CT, "iterations", COUNT, iterations, "N", "the most (default: by method)", .least = 1,
       .most = 1000000, .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "tolerance", NUMBER, tolerance, "RATIO",
       "stop once an iteration changes less; 0 never stops (default: by method)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "start", CHOICE, start, "zero|fbp",
       "the first volume (default: fbp for tv, mbir and cone beam, else zero)",
       .traits = KEEPS_ESTIMATES)
OPTION(CT, "support", CHOICE, support, "field|volume",
       "volume is faster, if the whole object is in it (default field)")
OPTION(CT, "nonnegative", CHOICE, nonnegative, "no|yes",
       "keep voxels at 0 or above (default: yes, but for cgls or signed data)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "subsets", COUNT, subsets, "N",
       "of the views, for sart, tv and mbir (default: from their number)", .least = 1,
       .most = TL_CT_MAX_VIEWS, .traits = KEEPS_ESTIMATES)
OPTION(CT, "weighting", CHOICE, weighting, "equal|counts",
       "counts trusts dim rays less (default for mbir)", .traits = KEEPS_ESTIMATES)
OPTION(CT, "weights", TEXT, weights, "FILE",
       "how far a solver trusts each sample or pixel; 0 masks it",
       .traits = NAMES_INPUT | READS_INPUT)
OPTION(CT, "air-weight", POSITIVE, air_weight, "WEIGHT",
       "on transmission, for weights up to 1 (default: from the scan)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "sharpness", NUMBER, sharpness, "STEPS",
       "of tv and mbir; each step halves the smoothing (default 0)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "tv-weight", NUMBER, tv_weight, "WEIGHT",
       "of tv and mbir; more is smoother (default: from the scan)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "huber-threshold", POSITIVE, huber_threshold, "MU",
       "mbir keeps smaller steps as texture (default: from the scan)",
       .traits = KEEPS_BUFFERS | KEEPS_ESTIMATES)
OPTION(CT, "across-slices", CHOICE, across_slices, "no|yes",
       "smooth between parallel or fan slices (default for mbir)", .traits = KEEPS_ESTIMATES)

SECTION(SIMULATE_OCT, "Recording")
OPTION(SIMULATE_OCT, "phantom", CHOICE, sample, "layers|mirrors|flow",
       "mirrors has one depth a line; flow, a vessel (default layers)", .preset = "layers")
OPTION(SIMULATE_OCT, "samples", COUNT, samples, "N", "in a spectrum (default 1024)", .least = 64,
       .most = TL_OCT_MAX_SAMPLES, .preset = "1024")
OPTION(SIMULATE_OCT, "ascans", COUNT, ascans, "N", "in a B-scan (default 512; 6 for mirrors)",
       .least = 1, .most = 1 << 20)
OPTION(SIMULATE_OCT, "bscans", COUNT, bscans, "N", "positions (default 1)", .least = 1,
       .most = 1 << 20, .preset = "1")
OPTION(SIMULATE_OCT, "repeats", COUNT, repeats, "N",
       "B-scans at each position (default 1; 4 for flow)", .least = 1, .most = 1024)
OPTION(SIMULATE_OCT, "bend", NUMBER, bend, "B",
       "the chirp: the pixel at t in [0, 1] sees t + B t (1 - t) (default 0.1)", .preset = "0.1")
OPTION(SIMULATE_OCT, "dispersion", TERMS_OR_FILE, dispersion, "D2[,D3]",
       "as `oct` would need it (default 20,5)", .preset = "20,5")
ALSO(SIMULATE_OCT, "noise", SWITCH, noise, NULL, "add noise of 3 counts")
ALSO(SIMULATE_OCT, "seed", COUNT, seed, "N", "of speckle and noise (default 1)", .most = INT32_MAX,
     .preset = "1")

SECTION(SPECTRA, "Input")
ALSO(SPECTRA, "samples", COUNT, samples, "N", "in a spectrum; needed for raw files",
     .least = TL_OCT_MIN_SAMPLES, .most = TL_OCT_MAX_SAMPLES, .traits = READS_INPUT)
ALSO(SPECTRA, "ascans", COUNT, ascans, "N", "in a B-scan (default: the file's own, or all lines)",
     .least = 1, .most = 1 << 24, .traits = READS_INPUT)
OPTION(SPECTRA, "type", CHOICE, sample_type, "f32|f64|u8|i8|u16|i16|u32|i32|u64|i64|u12p",
       "of a raw file; u12p is two samples in three bytes (default u16)", .traits = READS_INPUT)
ALSO(SPECTRA, "byte-order", CHOICE, byte_order, "little|big", "of a raw file (default little)",
     .traits = READS_INPUT)
OPTION(SPECTRA, "bit-shift", COUNT, bit_shift, "N", "shift samples right by so many bits",
       .most = 31, .traits = READS_INPUT)
ALSO(SPECTRA, "header", BYTES, header, "BYTES", "to skip at the start of a raw file",
     .traits = READS_INPUT)
OPTION(SPECTRA, "frame-header", BYTES, frame_header, "BYTES", "to skip before each B-scan",
       .traits = READS_INPUT)
OPTION(SPECTRA, "trailer", BYTES, trailer, "BYTES", "to ignore at the end", .traits = READS_INPUT)
OPTION(SPECTRA, "lines", RANGE, lines, "A:B", "use only these lines of the file", .most = 2,
       .traits = READS_INPUT)
ALSO(SPECTRA, "dataset", TEXT, dataset, "NAME",
     "which array of an HDF5 or MATLAB file, or series of a folder", .traits = READS_INPUT)
OPTION(SPECTRA, "channels", COUNT, channels, "N", "that are interleaved in the input (default 1)",
       .least = 1, .most = 8, .traits = READS_INPUT)
OPTION(SPECTRA, "interleave", CHOICE, interleave, "samples|blocks|lines|bscans",
       "what alternates among them; blocks lie side by side in a line", .traits = READS_INPUT)
OPTION(OCT, "channel-file", TEXTS, channel_files, "FILE", "one more channel, stored like the input",
       .traits = READS_INPUT | NAMES_INPUT)
OPTION(SPECTRA, "channel", COUNT, channel, "N",
       "use only this one, from 0 (default: sum the intensities)", .most = 7, .traits = READS_INPUT)
OPTION(OCT, "trust-layout", SWITCH, trust_layout, NULL,
       "go on even if the spectra seem to be laid out in another way")
OPTION(OCT, "keep-damaged", SWITCH, keep_damaged, NULL,
       "leave an archive's damaged B-scans blank, and go on", .traits = READS_INPUT)
OPTION(CALIBRATE, "background", TEXTS, background, "FILE",
       "a recording to subtract: one for all mirrors, or one for each", .traits = NAMES_INPUT)
OPTION(CALIBRATE, "sides", TEXT, sides, "same|opposite|+,-,...",
       "of zero delay that the mirrors are on, where they cannot show it")
OPTION(CALIBRATE, "clock", TEXT, clock, "TRACE",
       "an interferometer's trace over one sweep, which gives the resampling",
       .traits = NAMES_INPUT)

SECTION(OCT, "Swept sources")
OPTION(OCT, "clock-channel", COUNT, clock_channel, "N",
       "resample each sweep by the clock in this channel", .most = 7)
OPTION(OCT, "clock-delay", NUMBER, clock_delay, "SAMPLES",
       "by which the clock lags behind the spectra (default 0)")
OPTION(OCT, "jitter-reflection", RANGE, jitter_reflection, "A:B",
       "undo the trigger's jitter by a fixed reflection in these bins", .most = 2)
OPTION(OCT, "backward-sweeps", CHOICE, backward_sweeps, "even|odd",
       "lines 0, 2, ... or 1, 3, ... sweep the other way")
OPTION(OCT, "backward-resample", TEXT, backward_resample, "FILE",
       "their own table (default: the mirror image of the other)", .traits = NAMES_INPUT)

SECTION(OCT, "Chain")
ALSO(OCT, "background", TEXTS, background, "mean|line|none|envelope|steady|rolling:W|FILE",
     "the B-scan's mean spectrum (default), each line's mean, or a recording",
     .traits = NAMES_INPUT)
OPTION(OCT, "calibration", TEXT, calibration, "FILE",
       "resampling and dispersion from `tomolith calibrate`", .topic = "resampling",
       .traits = NAMES_INPUT)
OPTION(OCT, "wavelengths", TEXT, wavelengths, "FILE", "of each sample, in nm",
       .topic = "resampling", .traits = NAMES_INPUT)
OPTION(OCT, "resample", TEXT, resample, "FILE|auto",
       "the raw position of each point; auto finds it with the dispersion", .topic = "resampling",
       .traits = NAMES_INPUT)
OPTION(OCT, "chirp", TEXT, chirp, "FILE",
       "its inverse: where each raw sample falls on the even grid", .topic = "resampling",
       .traits = NAMES_INPUT)
OPTION(OCT, "resample-polynomial", NUMBERS, resample_polynomial, "C0,C1[,...]",
       "those positions, in t = n / (N - 1), up to C5", .least = 2, .most = 6,
       .topic = "resampling")
OPTION(OCT, "uniform-k", SWITCH, uniform_k, NULL,
       "the spectra are resampled already: only the background is not")
OPTION(OCT, "interpolation", CHOICE, interpolation, "cubic|linear|lanczos", "(default cubic)",
       .preset = "cubic")
ALSO(OCT, "dispersion", TERMS_OR_FILE, dispersion, "D2[,D3]|auto|FILE",
     "radians at the spectrum's edge; a file has the phase of each sample", .topic = "dispersion",
     .traits = NAMES_INPUT)
OPTION(OCT, "dispersion-polynomial", NUMBERS, dispersion_polynomial, "D0,D1,D2[,D3]",
       "the phase, in t = n / (N - 1)", .least = 3, .most = 4, .topic = "dispersion")
OPTION(OCT, "dispersion-sign", CHOICE, dispersion_sign, "auto|+|-",
       "auto keeps the sharper (default: auto for a calibration, else +)")
OPTION(
    OCT, "window", CHOICE, window,
    "hann|none|hamming|blackman|gauss|sine|lanczos|flat-top|tukey|octproz-gauss|octproz-rectangle",
    "(default hann, or none with --window-table)")
OPTION(OCT, "window-fill", POSITIVE, window_fill, "SHARE",
       "of the samples that it spans (default 1)")
OPTION(OCT, "window-center", NUMBER, window_center, "SHARE", "where its middle is (default 0.5)")
OPTION(OCT, "window-taper", NUMBER, window_taper, "SHARE",
       "of Tukey's window that its cosine ends take up (default 0.5)")
OPTION(OCT, "window-table", TEXT, window_table, "FILE", "a weight for each resampled point",
       .traits = NAMES_INPUT)
OPTION(OCT, "spectral-shaping", TEXT, spectral_shaping, "background|FILE",
       "divide by the source's spectrum, so that the window replaces it", .traits = NAMES_INPUT)
OPTION(OCT, "pad", POSITIVE, pad, "FACTOR", "zero padding, for finer bins (default 1)")
OPTION(OCT, "fixed-pattern", SWITCH, fixed_pattern, NULL,
       "remove lines that are the same in all A-scans")

SECTION(OCT, "Volume")
OPTION(OCT, "flip", CHOICE, flip, "even|odd",
       "reverse B-scans 0, 2, ... or 1, 3, ... of a bidirectional scan")
OPTION(OCT, "sinusoidal", SWITCH, sinusoidal, NULL, "even out a sinusoidal scan")
OPTION(OCT, "scan-curve", TEXT, scan_curve, "FILE", "even out a scan by the place of each A-scan",
       .traits = NAMES_INPUT)
ALSO(OCT, "repeats", COUNT, repeats, "N", "B-scans at each position", .least = 1, .most = 1 << 16,
     .preset = "1")
OPTION(OCT, "ascan-repeats", COUNT, ascan_repeats, "N", "adjacent lines at each position",
       .least = 1, .most = 1 << 16, .preset = "1")
OPTION(OCT, "register", CHOICE, registration, "repeats|none|all",
       "undo axial motion between repeats (default), or between all B-scans", .preset = "repeats")
OPTION(OCT, "most-shift", COUNT, most_shift, "ROWS",
       "from one B-scan to another (default: 32 times --pad)", .least = 1,
       .most = TL_OCT_MAX_LENGTH)
OPTION(OCT, "contrast", CHOICE, contrast, "magnitude|variance|decorrelation|doppler|attenuation",
       "what the images show (default: the repeats' mean magnitude)", .preset = "magnitude")
OPTION(OCT, "flatten", NUMBER, flatten, "ROW",
       "move each A-scan so that its surface is in this row")
OPTION(OCT, "en-face", CHOICE, en_face, "mean|max|surface",
       "one view [bscan][ascan]: a projection of --depths, or the surface's bin")
OPTION(OCT, "surface-slab", SPAN, surface_slab, "A:B", "project only these rows below the surface")
OPTION(OCT, "zero-delay", COUNT, zero_delay, "BINS",
       "that views and estimates leave out (default: from the data)", .most = TL_OCT_MAX_LENGTH)

SECTION(DENOISE, "Denoising")
ALSO(DENOISE, "tv-weight", NUMBER, tv_weight, "WEIGHT",
     "in the values' units; more is smoother (default: the noise's deviation)")
ALSO(DENOISE, "iterations", COUNT, iterations, "N", "the most (default 2000)", .least = 1,
     .most = INT32_MAX)
ALSO(DENOISE, "tolerance", NUMBER, tolerance, "RATIO",
     "stop within this share of the weight; 0 never stops (default 0.003)")

SECTION(PROBE, "Experiments")
OPTION(PROBE, "question", COUNT, question, "N", "only this one, shown with all its numbers",
       .least = 1, .most = TL_PROBE_QUESTIONS)
OPTION(PROBE, "report", TEXTS, report, "FILE...",
       "show saved results side by side, and measure nothing", .traits = NAMES_INPUT)
OPTION(PROBE, "indices", TEXT, indices, "FILE",
       "time every path on these reads, [thread][read]: text or .npy", .traits = NAMES_INPUT)
OPTION(PROBE, "element-size", COUNT, element_size, "BYTES",
       "of what they read: 1, 2, 4, 8 or 16 (default 4)", .least = 1, .most = 16)
OPTION(PROBE, "block-size", COUNT, block_size, "N", "threads in a block (default 256)", .least = 1,
       .most = 1024)
ALSO(PROBE, "shape", EXTENTS, shape, "[[DEPTH,]HEIGHT,]WIDTH",
     "of the array that they read (default: 1D, and just long enough)", .least = 1, .most = 3)
ALSO(PROBE, "dataset", TEXT, dataset, "NAME",
     "which array of an HDF5 or MATLAB file holds the indices")

SECTION(COMPARE | CHECK | BENCH, "Test")
ALSO(COMPARE, "tolerance", NUMBER, tolerance, "RATIO",
     "fail if the relative L2 difference is larger")
OPTION(CHECK, "cases", COUNT, cases, "N",
       "random shapes, besides the fixed awkward ones (default 24)", .most = 1000000)
ALSO(CHECK, "seed", COUNT, seed, "N", "of the shapes and the noise (default 1)", .most = INT32_MAX,
     .preset = "1")
OPTION(BENCH, "slices", COUNT, bench_slices, "N",
       "or B-scans (default: the workload's own, up to 64 on the CPU)", .least = 1, .most = 65536)

SECTION(PLANS | CHECK | PROBE | INFO, "Computing")
OPTION(PLANS | CHECK | PROBE, "device", DEVICE, device, "auto|cpu|cuda[:N]",
       "(default auto: a GPU if there is one, except for a small scan)",
       .traits = MAY_DIFFER | OPENS_DEVICE)
OPTION(PLANS, "precision", CHOICE, precision, "fast|exact",
       "fast allows half-precision storage (default fast)", .preset = "fast",
       .traits = KEEPS_ESTIMATES)
OPTION(PLANS, "path", CHOICE, path, "auto|global|readonly|texture|shared|constant|tensor|mixed",
       "pin the memory path", .traits = KEEPS_ESTIMATES)
OPTION(PLANS | CHECK, "kernel", TEXT, kernel, "NAME",
       "only this kernel; `tomolith check` lists them", .traits = KEEPS_ESTIMATES)
OPTION(CT | CENTER | OCT | DENOISE | PROJECT, "tune", CHOICE, tune, "auto|always|never",
       "when to time the kernels (default auto: for long jobs)", .preset = "auto",
       .traits = MAY_DIFFER | KEEPS_ESTIMATES)
OPTION(PLANS | CHECK | PROBE, "threads", COUNT, threads, "N", "on the CPU (default: all)",
       .least = 1, .most = TL_MAX_THREADS, .traits = MAY_DIFFER | OPENS_DEVICE)
OPTION(SCANS | OCT | DENOISE | BENCH | PROJECT, "memory", BYTES, memory, "SIZE",
       "the most host memory, as in 512M or 8G (default: half of it)", .least = 1,
       .traits = MAY_DIFFER)
OPTION(CT | DENOISE, "slab", COUNT, slab, "N",
       "the most slices to work on at a time (default: as memory allows)", .least = 1,
       .most = TL_CT_MAX_SIZE, .traits = UNLISTED | KEEPS_ESTIMATES)

SECTION(VIEW, "Viewer")
ALSO(VIEW, "output", TEXT, output, "FILE", "what the page may run the whole job to", .letter = 'o')
ALSO(VIEW, "force", SWITCH, force, NULL, "replace an existing output")
OPTION(VIEW, "mode", CHOICE, mode, "auto|ct|oct|volume",
       "what INPUT is (default auto: as the file and the flags show)")
OPTION(VIEW, "port", COUNT, port, "N", "on 127.0.0.1 (default: a free one)", .most = UINT16_MAX)
ALSO(VIEW, "config", TEXT, config, "FILE", "an INI file for `ct` or `oct`; flags win over it",
     .traits = NAMES_INPUT)

SECTION(ALL | VIEW, "General")
OPTION(ALL, "config", TEXT, config, "FILE",
       "an INI file with keys named as the flags; flags win over it",
       .traits = NAMES_INPUT | OPENS_DEVICE | UNLISTED)
OPTION(ALL, "json", SWITCH, json, NULL, "print the summary as one object on standard output",
       .traits = UNLISTED | TERMINAL_ONLY)
OPTION(ALL, "quiet", SWITCH, quiet, NULL, "no progress and no summary; warnings still show",
       .letter = 'q', .traits = UNLISTED | TERMINAL_ONLY)
OPTION(ALL | VIEW, "help", SWITCH, help, NULL, "show this", .letter = 'h',
       .traits = UNLISTED | TERMINAL_ONLY)

/* Findings that no flag sets. They have rows so that they reach other ranks and later runs. */
OPTION(FINDING, "angle-scale", POSITIVE, angle_scale, NULL, "")
OPTION(FINDING, "angles-negated", SWITCH, angles_negated, NULL, "")
OPTION(FINDING, "angles-checked", SWITCH, angles_checked, NULL, "")
OPTION(FINDING, "table-reversed", SWITCH, table_reversed, NULL, "")
OPTION(FINDING, "beam-changes", TEXT, beam_changes, NULL, "")
OPTION(FINDING, "signed-integrals", SWITCH, signed_integrals, NULL, "")
OPTION(FINDING, "slab-iterations", COUNT, slab_iterations, NULL, "", .least = 1, .most = INT32_MAX)

#undef OPTION
#undef ALSO
#undef SECTION
