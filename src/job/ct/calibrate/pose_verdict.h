/* Judging each part of a pose that was found, and turning it into a setting. */
#ifndef TL_JOB_POSE_VERDICT_H
#define TL_JOB_POSE_VERDICT_H

#include "job/ct/calibrate/pose_search.h"
#include "job/ct/geometry/setup.h"

/* Without its dashes. */
const char *flag_of_part(pose_part part);

/* What the views say of a part's stated value. */
typedef enum verdict { UNDECIDED, CONFIRMED, CONTRADICTED } verdict;
verdict verdict_on(const pose_question *asked, const pose_finding *found, pose_part part);

/* Those of the parts that are off by so many errors, and by enough to matter. */
unsigned parts_off(const pose_question *asked, const pose_finding *found, unsigned parts,
                   double errors);

/* Whether the views agree far better than in the stated pose: roughly, or if `is_firm` closely. */
bool is_improvement(const pose_finding *found, bool is_firm);

/* A part that agrees with its stated value keeps that, so a calibrated scan stays as it is. */
void take_parts(const pose_question *asked, const pose_finding *found, unsigned parts,
                const setup *made, job *work);

/* For a --center-row that the views contradict. */
void warn_of_row(const pose_finding *found, const setup *made, const job *work);

#endif
