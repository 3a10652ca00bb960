/* Answering a request for a picture, from open jobs and files. One thread at a time may ask. */
#ifndef TL_VIEWER_PICTURES_H
#define TL_VIEWER_PICTURES_H

#include "viewer/stored.h"
#include "viewer/subject.h"

/* A job that makes pictures, and writes no file. */
typedef struct tuned_job {
    tl_job *job;
    json_t *flags; /* as they are set */
    float *frame;  /* the last that an OCT job made with those flags, or NULL */
    int64_t frame_index;
} tuned_job;

typedef struct picture_maker {
    const subject *shown;
    tuned_job main, en_face;
    stored_array stored; /* the volume, or the raw spectra */
    json_t *details;     /* what the inspection found: a summary, or a volume's metadata */
} picture_maker;

typedef struct picture {
    window part;
    float *pixels;   /* for free() */
    json_t *summary; /* of the job that made it, or NULL */
} picture;

/* Inspects the subject, and adds what is found in a CT scan to its flags. Close the maker whether
 * or not this succeeds. */
tl_status pictures_open(picture_maker *maker, subject *shown, const tl_call *call, tl_error *error);
void pictures_close(picture_maker *maker);

/* `asked` has "plane", the "changes" of flags, and the members that window_place() takes. The
 * caller frees the picture's members, also after a failure. */
tl_status pictures_make(picture_maker *maker, const json_t *asked, picture *made,
                        const tl_call *call, tl_error *error);

#endif
