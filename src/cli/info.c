/* tomolith info */
#include "job/info.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "io/placement.h"
#include "report/diagram.h"
#include <inttypes.h>

static void say_array(const file_facts *facts) {
    const io_file *file = facts->input.file;
    const io_stack *data = file->data;
    const value_range *values = &facts->values;
    say(stdout, "file      %s: %s, %" PRId64 " x %" PRId64 " x %" PRId64 " of %s",
        facts->input.path, file->format, data->frames, data->rows, data->columns,
        tl_type_name(data->type));
    if (!file->lacks_data)
        say(stdout, "values    %g to %g in the middle frame, mean %g, %" PRId64 " not finite",
            values->low, values->high, values->mean, values->not_finite);
    const double *mm = file->spacing_mm;
    if (mm[0] > 0 && mm[1] > 0 && mm[2] > 0)
        say(stdout, "spacing   %g x %g x %g mm", mm[0], mm[1], mm[2]);
    const io_units units = io_units_of(file->metadata);
    if (units.is_hounsfield && strcmp(io_text_of(file->metadata, "content"), "volume") == 0)
        say(stdout, "units     Hounsfield");
    else if (units.water_per_mm > 0)
        say(stdout, "water     %g in a mm", units.water_per_mm);
    const char *flag;
    json_t *value;
    json_object_foreach (json_object_get(file->metadata, "settings"), flag, value) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(8));
        say(stdout, "made with %s = %s", flag, text ? text : "");
        free(text);
    }
}

static void say_guess(const char *path, const io_layout_guess *guess) {
    char flags[160] = "";
    if (guess->big_endian)
        io_append(flags, sizeof flags, " --byte-order big");
    if (guess->header_bytes)
        io_append(flags, sizeof flags, " --header %" PRId64, guess->header_bytes);
    if (guess->trailer_bytes)
        io_append(flags, sizeof flags, " --trailer %" PRId64, guess->trailer_bytes);
    say(stdout, "file      %s: raw, perhaps %" PRId64 " OCT spectra", path, guess->lines);
    say(stdout, "try       --samples %" PRId64 " --type %s%s", guess->samples,
        io_guessed_type(guess), flags);
}

static void say_file(const job *work, const file_facts *facts) {
    if (facts->recording)
        say_recording(stdout, facts->recording, facts->recording->bscans);
    else if (facts->guess.samples)
        say_guess(facts->input.path, &facts->guess);
    else if (facts->calibrated_samples)
        say(stdout, "file      %s: OCT calibration for %" PRId64 " samples", facts->input.path,
            facts->calibrated_samples);
    else
        say_array(facts);
    const char *flag;
    json_t *value;
    json_object_foreach (json_object_get(work->results, "stated"), flag, value)
        say(stdout, "states    %s = %s", flag, json_string_value(value));
}

static tl_status write_diagram(const diagram *drawing, const char *input, const char *caption,
                               const settings *set, tl_error *error) {
    json_t *title = io_json_text(basename(input));
    char *svg = diagram_svg(drawing, json_string_value(title), caption);
    const tl_status status = svg ? io_write_text(set->output, svg, set->force, error)
                                 : TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the diagram");
    if (status == TL_OK && !set->quiet)
        say(stderr, "wrote     %s", set->output);
    free(svg);
    json_decref(title);
    return status;
}

static tl_status show_setup(const job *work, const file_facts *facts, tl_error *error) {
    const setup *made = &facts->made;
    tl_status status;
    diagram *drawing;
    char summary[2048] = "";
    TL_TRY(TL_NEW(drawing, 1, "the diagram", error));
    FILE *lines = fmemopen(summary, sizeof summary - 1, "w");
    if (!lines)
        TL_STEP(TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the summary"));
    say_scan(lines, work, &facts->input);
    say_setup(lines, work, made);
    fclose(lines);
    TL_STEP(diagram_make(drawing, &made->geometry, &made->grid, made->has_pitch, error));
    if (!work->settings.json) {
        char *picture = work->settings.quiet ? NULL : diagram_text(drawing);
        printf("%s%s", summary, picture ? picture : "");
        free(picture);
    }
    if (work->settings.output)
        status = write_diagram(drawing, facts->input.path, summary, &work->settings, error);
done:
    free(drawing);
    return status;
}

/* The defaults of a reconstruction say nothing about a file that is no scan. */
static void forget_defaults(job *work, const file_facts *facts) {
    const io_file *file = facts->input.file;
    const char *content = file ? io_text_of(file->metadata, "content") : "";
    if (!facts->recording && !facts->calibrated_samples && !facts->guess.samples &&
        (!*content || strcmp(content, "scan") == 0))
        return;
    const settings *given = &work->request->given;
    SETTLE(&work->settings, filter, given->origin.filter, given->filter);
    SETTLE(&work->settings, memory, given->origin.memory, given->memory);
}

static tl_status run(invocation *call, tl_error *error) {
    job *work = &call->line.work;
    file_facts facts = {0};
    tl_status status;
    TL_STEP(examine_file(&facts, work, error));
    forget_defaults(work, &facts);
    if (!work->settings.json)
        say_file(work, &facts);
    if (facts.has_setup)
        status = show_setup(work, &facts, error);
done:
    file_facts_free(&facts);
    return status;
}

const command info_command = {
    "info",
    INFO,
    "INPUT",
    1,
    1,
    .purpose = "show what a file holds, and what would be done with it",
    .about =
        "Shows a file's shape, type and values, and the settings of one that Tomolith wrote.\n"
        "For a scan, it shows what `tomolith ct` would do with the same options, and draws the\n"
        "set-up to scale. A scanner's parameter file needs no projections for that.\n"
        "For raw OCT spectra, it proposes their length, type and header.",
    .examples = "  tomolith info scan.h5\n"
                "  tomolith info scan.xtekct -o setup.svg\n"
                "  tomolith info volume.tif --json\n",
    .run = run,
};
