/* The beam's strength in each view, as a monitor recorded it. */
#ifndef TL_JOB_MONITOR_H
#define TL_JOB_MONITOR_H

#include "job/ct/reading/scan.h"

bool gives_monitor(const settings *set);

/* Divides the views by the list that --monitor names, or by the file's own if that is of use. Every
 * rank and run comes to the same decision. No view has been left out yet. */
tl_status follow_monitor(scan *input, const job *work, tl_error *error);

#endif
