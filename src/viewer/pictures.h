/* Answering a request for a picture, from open jobs and files. One thread at a time may ask. */
#ifndef TL_VIEWER_PICTURES_H
#define TL_VIEWER_PICTURES_H

#include "viewer/stored.h"
#include "viewer/tuned_job.h"

typedef struct picture_maker {
    subject *shown;
    tuned_job main, en_face;
    stored_array stored;     /* the volume, or the raw spectra */
    bool was_whole;          /* a followed subject has been inspected */
    json_t *retired;         /* what earlier inspections of it found */
    char time_point[32];     /* of the volume that is open */
    json_t *_Atomic details; /* a summary, or a volume's metadata; any thread may read it */
} picture_maker;

typedef struct picture {
    window part;
    float *pixels;   /* for free() */
    json_t *summary; /* of the job that made it, or NULL */
} picture;

/* Inspects the subject, unless it is followed, and holds what a CT scan shows in its flags. Close
 * the maker whether or not this succeeds. */
tl_status pictures_open(picture_maker *maker, subject *shown, const tl_call *call, tl_error *error);
void pictures_close(picture_maker *maker);

/* Takes in what has come of a followed subject, and inspects it once it is whole. */
tl_status pictures_poll(picture_maker *maker, tl_job_arrival *arrival, const tl_call *call,
                        tl_error *error);

/* `asked` has "plane", the "changes" of flags, and the members that window_place() takes. The
 * caller frees the picture's members, also after a failure. */
tl_status pictures_make(picture_maker *maker, const json_t *asked, picture *made,
                        const tl_call *call, tl_error *error);

#endif
