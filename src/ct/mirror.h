/* Finding the column about which pairs of lines are mirror images of each other. */
#ifndef TL_CT_MIRROR_H
#define TL_CT_MIRROR_H

#include <tomolith/ct.h>

typedef struct tl_line_pairs {
    float *lines; /* [pair][2][column] */
    int pairs, columns;
} tl_line_pairs;

typedef struct tl_mirror {
    double column;
    double mismatch;      /* at the best scale: 0 identical, 1 unrelated */
    double mean_mismatch; /* over all scales, for comparing one set of pairs with another */
} tl_mirror;

/* Looks between `margin` and 1 - `margin` of the width. */
tl_status tl_mirror_find(const tl_line_pairs *pairs, double margin, tl_mirror *found,
                         tl_error *error);

#endif
