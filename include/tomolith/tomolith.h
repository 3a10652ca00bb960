/* Tomolith: X-ray CT and OCT reconstruction on GPUs and CPUs. This header includes the whole API
 * of libtomolith. Jobs and files are in job.h and file.h, and in libtomolith-io.
 *
 * Option structs begin with their size. Start from the tl_*_default() function of each and then
 * set fields: a program built that way keeps working when later releases add fields. */
#ifndef TOMOLITH_H
#define TOMOLITH_H

#include <tomolith/analytic.h>
#include <tomolith/array.h>
#include <tomolith/axis.h>
#include <tomolith/context.h>
#include <tomolith/correction.h>
#include <tomolith/ct.h>
#include <tomolith/denoise.h>
#include <tomolith/differences.h>
#include <tomolith/fbp.h>
#include <tomolith/fbp_adjoint.h>
#include <tomolith/fdk.h>
#include <tomolith/gather.h>
#include <tomolith/memory.h>
#include <tomolith/oct.h>
#include <tomolith/oct_calibration.h>
#include <tomolith/oct_inspect.h>
#include <tomolith/oct_stream.h>
#include <tomolith/oct_sweeps.h>
#include <tomolith/oct_volume.h>
#include <tomolith/phantom.h>
#include <tomolith/plan.h>
#include <tomolith/planner.h>
#include <tomolith/probe.h>
#include <tomolith/projector.h>
#include <tomolith/slicer.h>
#include <tomolith/solver.h>
#include <tomolith/sparse.h>
#include <tomolith/status.h>
#include <tomolith/verify.h>

#endif
