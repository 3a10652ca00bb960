/* The lines that say what was read, assumed and done. */
#include "cli/terminal.h"
#include "io/notes.h"
#include "job/ct/geometry/trajectory.h"
#include "job/ct/geometry/transforms.h"
#include <inttypes.h>

static void describe_field(char *text, size_t size, const char *name, const scan_field *field) {
    if (field->frames.stack)
        io_append(text, size, ", %" PRId64 " %s%s", field->frames.stack->frames, name,
                  plural(field->frames.stack->frames));
    else if (field->has_level)
        io_append(text, size, ", %s level %g", name, field->level);
}

void say_scan(FILE *stream, const job *work, const scan *input) {
    static const char *const values[] = {"counts", "transmission", "attenuation"};
    char fields[128] = "";
    if (work->settings.values == VALUES_COUNTS) {
        describe_field(fields, sizeof fields, "flat", &input->flat);
        describe_field(fields, sizeof fields, "dark", &input->dark);
    }
    say(stream,
        "scan      %" PRId64 " views x %" PRId64 " row%s x %" PRId64 " columns of %s %s%s (%s)",
        input->views.count, input->file_rows, plural(input->file_rows), input->file_columns,
        tl_type_name(input->file->data->type), values[work->settings.values], fields,
        input->file->format);
    if (input->data.binned)
        say(stream,
            "binned    %" PRId64 " x %" PRId64 ", to %" PRId64 " row%s x %" PRId64 " columns",
            input->bin_rows, input->bin_columns, input->rows, plural(input->rows), input->columns);
}

static void say_geometry(FILE *stream, const job *work, const setup *made) {
    const settings *set = &work->settings;
    const tl_ct_geometry *geometry = &made->geometry;
    const char *unit = made->has_pitch ? " mm" : "";
    char text[256] = "";
    if (geometry->beam != TL_BEAM_PARALLEL)
        io_append(text, sizeof text, ", %s, source-axis %.7g%s, source-detector %.7g%s",
                  set->vectors                               ? "by vectors"
                  : geometry->detector == TL_DETECTOR_CURVED ? "curved detector"
                                                             : "flat detector",
                  set->source_axis, unit, set->source_detector, unit);
    say(stream, "geometry  %s beam%s, pixel %.7g%s", beam_name(geometry->beam), text,
        set->pixel.values[0], unit);
    const double first = geometry->angles_rad[0], last = geometry->angles_rad[geometry->views - 1];
    const bool is_circular = made->coverage.circular;
    say(stream, "angles    %g to %g degrees, covering %.1f: %s", first * DEGREES, last * DEGREES,
        (is_circular ? made->coverage.range_rad : fabs(last - first)) * DEGREES,
        scan_kind_name(setup_kind(made)));
    *text = 0;
    if (geometry->beam == TL_BEAM_CONE)
        io_append(text, sizeof text, " at row %g, lean %.3g degrees", set->center_row,
                  geometry->lean_rad * DEGREES);
    else if (set->lean.numbers.count && set->lean.numbers.values[0] != 0)
        io_append(text, sizeof text, " at the middle row, lean %.3g degrees",
                  set->lean.numbers.values[0]);
    if (!geometry->vectors)
        say(stream, "axis      column %.2f (%s)%s",
            unbinned(geometry->center_column, made->bin_columns),
            io_text_of(work->results, "center-origin"), text);
}

void say_setup(FILE *stream, const job *work, const setup *made) {
    const char *unit = made->has_pitch ? " mm" : "";
    say_geometry(stream, work, made);
    const index_range *slices = &work->settings.slices;
    const double spacing = made->grid.slice_spacing_mm, thickness = made->grid.slice_thickness_mm;
    char along[96] = "";
    if (spacing > 0 && (spacing != made->grid.voxel_mm || thickness != spacing))
        io_append(along, sizeof along, ", %.4g%s thick every %.4g%s", thickness, unit, spacing,
                  unit);
    if (slices->end != UNSET)
        say(stream,
            "volume    %" PRId64 " x %" PRId64 " x %" PRId64 " (slices %" PRId64 ":%" PRId64
            "), voxel %.4g%s%s, in %s",
            slices->end - slices->first, made->grid.lines, made->grid.size, slices->first,
            slices->end, made->grid.voxel_mm, unit, along,
            !isnan(work->settings.hounsfield) ? "Hounsfield units"
            : made->has_pitch                 ? "1/mm"
                                              : "1/pixel");
}

void say_device(FILE *stream, const job *work) {
    const settings *set = &work->settings;
    if (set->device.choice == TL_DEVICE_CUDA)
        say(stream, "device    cuda:%d, %s", set->device.index,
            io_text_of(work->results, "device-name"));
    else
        say(stream, "device    cpu, %s, %" PRId64 " thread%s",
            io_text_of(work->results, "device-name"), set->threads, plural(set->threads));
}

void say_recording(FILE *stream, const io_spectra *file, int64_t bscans) {
    say(stream,
        "spectra   %" PRId64 " B-scan%s x %" PRId64 " A-scan%s x %" PRId64 " samples of %s (%s)",
        bscans, plural(bscans), file->ascans, plural(file->ascans), file->samples,
        file->is_packed_12 ? "u12p" : tl_type_name(file->type), file->format);
}

void say_outcome(FILE *stream, const job *work) {
    const settings *set = &work->settings;
    char times[256] = "";
    const char *stage;
    const json_t *seconds;
    json_object_foreach (work->seconds, stage, seconds)
        io_append(times, sizeof times, "%s%s %.3f", *times ? ", " : "", stage,
                  json_number_value(seconds));
    say_device(stream, work);
    say(stream, "kernel    %s (%s path, %s; %s)", set->kernel, tl_path_name((tl_path)set->path),
        tl_precision_name((tl_precision)set->precision),
        io_text_of(work->results, "kernel-origin"));
    say(stream, "seconds   %s", times);
    const json_t *outputs = json_object_get(work->results, "outputs");
    if (outputs)
        say(stream, "wrote     %s to %s", json_string_value(json_array_get(outputs, 0)),
            json_string_value(json_array_get(outputs, json_array_size(outputs) - 1)));
    else
        say(stream, "wrote     %s%s%s", set->output, set->preview ? " and " : "",
            set->preview ? set->preview : "");
}
