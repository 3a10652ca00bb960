/* Turning the object's outline into settings and notes. */
#include "job/ct/estimate/object.h"
#include "core/sizes.h"
#include "job/ct/estimate/beam_changes.h"
#include "job/ct/estimate/width.h"
#include "job/ct/reading/mending.h"

/* The largest offset of the air, over the object's integrals, that is left to FDK's padding. */
static const double PADDED_OFFSET = 0.03;

static bool iterates(const settings *set) {
    return IS_SET(set, support);
}

/* These compare line integrals with each other, so an offset misleads them. */
static bool needs_true_zero(const settings *set) {
    return terms_are_auto(&set->beam_hardening) || set->metal;
}

/* With a width that the user gave, FBP stays linear. Its padding repeats edges that are in air,
 * which takes out any offset in parallel beam, and most of it in a fan or cone. Flats from several
 * times are not yet applied to the sample rows. */
static bool offset_does_harm(const outline *found, const scan *input, const setup *made,
                             const settings *set) {
    const bool is_padded_away =
        !found->covers_edge && !needs_true_zero(set) &&
        (made->geometry.beam == TL_BEAM_PARALLEL || found->air_share < PADDED_OFFSET);
    return found->air != 0 && input->series.count < 2 &&
           (iterates(set) || !(IS_GIVEN(set, object_width) || is_padded_away));
}

static tl_status expect_room_in_volume(const outline *found, const setup *made, tl_rim rim,
                                       tl_error *error) {
    const tl_ct_grid *grid = &made->grid;
    const double corner = hypot(fabs(grid->center_x_mm) + (double)grid->size * grid->voxel_mm / 2,
                                fabs(grid->center_y_mm) + (double)grid->lines * grid->voxel_mm / 2);
    if (found->width < LEVEL_WIDTH && found->width_error < DOUBTFUL_WIDTH * found->width &&
        found->width * rim.radius_mm > corner && tl_rays_are_level(&made->geometry))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the object covers the detector's edge and reaches beyond the volume, so "
                       "--support volume does not hold; leave the flag out");
    return TL_OK;
}

/* FBP's padding takes out each view's own offset in a parallel beam. It does not where the rays are
 * weighted, or where a polynomial comes first, and a solver would spread it over the volume. */
static bool changes_do_harm(const setup *made, const settings *set) {
    const bool is_padded_away = made->geometry.beam == TL_BEAM_PARALLEL &&
                                !made->coverage.offset_detector && !set->metal &&
                                !set->beam_hardening.count;
    return iterates(set) || !(IS_GIVEN(set, object_width) || is_padded_away);
}

/* The changes are also taken out of the sample. */
static tl_status settle_beam_changes(const tl_array *sample, tl_rim rim, scan *input, job *work,
                                     tl_error *error) {
    enum { LEVEL_BYTES = 16 };
    const int64_t views = sample->shape[0], values = sample->strides[0];
    tl_status status = TL_OK;
    float *levels;
    TL_TRY(TL_NEW(levels, views, "the views", error));
    if (!find_beam_changes(sample, rim, levels))
        goto done;
    TL_STEP(TL_NEW(input->beam_changes, views * LEVEL_BYTES, "the views", error));
    double squares = 0;
    char *next = input->beam_changes;
    for (int64_t view = 0; view < views; view++) {
        subtract_beam_change((float *)sample->data + view * values, values, levels[view]);
        next += snprintf(next, LEVEL_BYTES, "%s%.4g", view ? " " : "", levels[view]);
        squares += levels[view] * levels[view];
    }
    SETTLE(&work->settings, beam_changes, ORIGIN_FOUND, input->beam_changes);
    job_note(work,
             "the air's line integral varies by %.2g from view to view, as in a changing beam, "
             "which is taken out; --air-level 0 leaves it",
             sqrt(squares / (double)views));
done:
    free(levels);
    return status;
}

/* No object lets through more than the open beam. */
static tl_status expect_sound_flat(const outline *found, const settings *set, tl_error *error) {
    if (found->ends_below_zero && set->values != VALUES_ATTENUATION && !IS_SET(set, air_level) &&
        !IS_SET(set, object_width))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the object covers the detector's edge, and is brighter there than the "
                       "flat, so the level of the image is unknown; correct --flats, or give "
                       "--air-level with the air's line integral, which may be 0");
    return TL_OK;
}

tl_status estimate_object(const tl_array *sample, scan *input, const setup *made, job *work,
                          tl_error *error) {
    settings *set = &work->settings;
    const tl_ct_geometry *geometry = &made->geometry;
    const bool is_plate = set->support == SUPPORT_FIELD && !tl_rays_are_level(geometry);
    const filled_edges filled = scan_filled_edges(input);
    outline_request asked = {tl_rim_of(geometry, &made->coverage),
                             set->air_level,
                             iterates(set),
                             {filled.columns[0], filled.columns[1]}};
    outline found;
    TL_TRY(find_outline(sample, geometry, &asked, &found, error));
    /* Only the axis shows which edge of an offset detector is the outer one. */
    if (made->coverage.offset_detector && found.is_highest_at_rim &&
        set->values == VALUES_ATTENUATION && set->origin.values == ORIGIN_DEFAULT)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the values are highest at the detector's far edge, where attenuation is "
                       "lowest; give --values transmission or attenuation, or --flats for counts");
    TL_TRY(expect_sound_flat(&found, set, error));
    if (changes_do_harm(made, set) && !found.covers_edge && !is_plate && !IS_SET(set, air_level) &&
        sample->shape[0] == input->views.count && (iterates(set) || tl_rays_are_level(geometry))) {
        TL_TRY(follow_flat_series(sample, input, made->views, error));
        TL_TRY(settle_beam_changes(sample, asked.rim, input, work, error));
        if (set->beam_changes)
            TL_TRY(find_outline(sample, geometry, &asked, &found, error));
    }
    /* A plate is as level as air. */
    if (is_plate && found.air > 0 && isnan(asked.air)) {
        asked.air = 0;
        TL_TRY(find_outline(sample, geometry, &asked, &found, error));
    }
    if (!IS_SET(set, air_level) && offset_does_harm(&found, input, made, set)) {
        SETTLE(set, air_level, ORIGIN_FOUND, found.air);
        job_note(work,
                 "the air has a line integral of %.3g, as from a flat that is too %s, which is "
                 "taken out; --air-level changes that",
                 found.air, found.air > 0 ? "bright" : "dim");
    } else if (!IS_SET(set, air_level) && !IS_SET(set, object_width) && found.air > 0 &&
               found.air_share > 1) {
        job_note(work,
                 "the rows end level at a line integral of %.3g, which is taken for air; for an "
                 "object that is much wider than the detector, give --object-width",
                 found.air);
    }
    if (iterates(set))
        SETTLE(set, signed_integrals, ORIGIN_FOUND, found.is_signed);
    if (set->support == SUPPORT_VOLUME)
        return expect_room_in_volume(&found, made, asked.rim, error);
    return IS_SET(set, object_width) ? TL_OK
                                     : settle_width(sample, &found, made, is_plate, work, error);
}

/* Every rank and every resumed run reads them from the setting, and so gets the same bits. */
tl_status take_beam_changes(scan *input, const settings *set, tl_error *error) {
    const char *rest = set->beam_changes;
    if (!rest)
        return TL_OK;
    float *levels;
    TL_TRY(TL_NEW(levels, input->views.count, "the views", error));
    for (int64_t view = 0; view < input->views.count; view++) {
        char *end;
        levels[view] = strtof(rest, &end);
        rest = end;
    }
    const tl_status status = scan_level_views(input, set, levels, &input->data.leveled, error);
    free(levels);
    return status;
}

/* The polynomial of p - air is one of p, whose terms come from Horner's scheme. */
void take_air_level(scan *input, const settings *set) {
    const number_list *given = &set->beam_hardening;
    double terms[TL_COUNT(input->hardening)] = {0, 1};
    const int highest = TL_COUNT(terms) - 1;
    for (int power = 1; power <= given->count; power++)
        terms[power] = given->values[power - 1];
    for (int done = 0; IS_SET(set, air_level) && done < highest; done++)
        for (int power = highest - 1; power >= done; power--)
            terms[power] -= set->air_level * terms[power + 1];
    for (int power = 0; power <= highest; power++)
        input->hardening[power] = (float)terms[power];
}
