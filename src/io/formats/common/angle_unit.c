/* Checking the stated unit of a list of angles against their range. */
#include "io/formats/common/angle_unit.h"
#include "io/notes.h"
#include "io/text/words.h"

static double span_of(const double *values, int64_t count) {
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    return high - low;
}

/* Whether `views` angles that span so much make a half or a whole turn, with or without its end. */
static bool makes_turn(double span, int64_t views, double half_turn) {
    const double halves = span / half_turn, whole = round(halves);
    return views > 2 && (whole == 1 || whole == 2) &&
           fabs(halves / whole - 1) < 0.03 + 1 / (double)views;
}

double io_convert_angles(const char *path, const char *name, const char *unit, bool needs_unit,
                         io_file *file) {
    double *angles = file->scan.trajectory.angles_rad;
    const int64_t views = file->scan.trajectory.angle_count;
    const bool is_in_steps = !*unit && makes_turn(span_of(angles, views), views, 180000);
    if (is_in_steps)
        io_note(file, "%s in %s has no unit, and makes its turn in thousandths of a degree", name,
                path);
    const double stated_rad = is_in_steps ? IO_DEGREE_RAD / 1000 : io_unit_rad(unit);
    const bool is_stated = stated_rad > 0, says_radians = is_stated && stated_rad != IO_DEGREE_RAD;
    const double scale = says_radians ? stated_rad : 1, span = scale * span_of(angles, views);
    const bool in_radians =
        says_radians ? !makes_turn(span, views, 180) : makes_turn(span, views, M_PI);
    const char *taken = in_radians ? "radians" : "degrees";
    if (!is_stated && (*unit || needs_unit || in_radians))
        io_say(*unit && !makes_turn(span, views, in_radians ? M_PI : 180) ? file->warnings
                                                                          : file->notes,
               "%s in %s has no known unit and spans %.5g, which is taken as %s", name, path, span,
               taken);
    else if (in_radians != says_radians)
        io_say(file->warnings,
               "%s in %s has the unit '%s' but spans %.5g, which is taken as %s; if that is wrong, "
               "give --angles",
               name, path, unit, span, taken);
    file->scan.may_be_degrees = in_radians && span > 8 * M_PI && span < 400;
    const double unit_rad = in_radians ? scale : scale * IO_DEGREE_RAD;
    for (int64_t view = 0; view < views; view++)
        angles[view] *= unit_rad;
    return unit_rad;
}
