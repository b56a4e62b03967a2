// pathsum's C interface. It is generated from bindings/c/src, so edit that.
//
// A function that returns a PathsumResult changes nothing if it fails, and pathsum_last_error()
// then says why. Every array comes with its number of entries, and may be null if that is 0 or
// its function says so. Text is UTF-8. One object may be used by one thread at a time.

#ifndef PATHSUM_H
#define PATHSUM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went.
typedef enum PathsumResult {
  // It worked.
  PATHSUM_RESULT_OK,
  // An argument, a setting or the model is unusable, or past a limit.
  PATHSUM_RESULT_INVALID,
  // A file is missing, damaged or too new.
  PATHSUM_RESULT_FILE,
  // The model gave NaN or an infinity where a number is needed.
  PATHSUM_RESULT_NUMERICAL,
  // The GPU is absent, gone or failing. `pathsum_controller_set_backend` moves on.
  PATHSUM_RESULT_GPU,
  // A fault in pathsum itself. Free the object that the call was given.
  PATHSUM_RESULT_INTERNAL,
} PathsumResult;

// Where a command came from.
typedef enum PathsumStatus {
  // The search's plan meets every constraint.
  PATHSUM_STATUS_OK,
  // It did not, so this is the best sampled path, which does.
  PATHSUM_STATUS_BEST_SAMPLE,
  // No sampled path did, so this is the fallback, which does.
  PATHSUM_STATUS_FALLBACK,
  // Nothing did. This is the fallback, and it is expected to fail.
  PATHSUM_STATUS_INFEASIBLE,
} PathsumStatus;

// A controller.
typedef struct PathsumController PathsumController;

// The cost-to-go to a goal.
typedef struct PathsumCostToGo PathsumCostToGo;

// The distances to the obstacles of a map.
typedef struct PathsumDistanceField PathsumDistanceField;

// A reference path or a race track.
typedef struct PathsumTrack PathsumTrack;

// A controller's sizes and times.
typedef struct PathsumSizes {
  // The entries of a state.
  size_t states;
  // The entries of a control.
  size_t controls;
  // The steps of a plan.
  size_t horizon;
  // The seconds of a step.
  double dt;
  // The seconds between cycles.
  double period;
} PathsumSizes;

// What one cycle decided. Its arrays belong to the controller, and last until its next step.
typedef struct PathsumCommand {
  // What to send now: finite, within the limits, and `controls` long.
  const double *control;
  // Where it came from.
  enum PathsumStatus status;
  // A row of controls for each of `plan_rows` steps.
  const double *plan;
  // The horizon.
  size_t plan_rows;
  // The predicted states, a row each, from the measured one on.
  const double *path;
  // One more than the horizon, unless a state is not finite.
  size_t path_rows;
  // The plan's cost, which is infinite if it is infeasible.
  double cost;
  // The effective sample size of the last round.
  double ess;
} PathsumCommand;

// Where a grid lies. Entries past its number of axes are not read.
typedef struct PathsumPlacement {
  // The outer corner of the first cell.
  double origin[3];
  // The width of a cell along each axis.
  double cell_size[3];
  // The turn about the origin, anticlockwise.
  double yaw;
} PathsumPlacement;

// An occupancy map, with the fields of ROS's OccupancyGrid.
typedef struct PathsumMap {
  // `width` times `height` cells, from 0 to 100 or -1, with x varying fastest.
  const int8_t *cells;
  // The cells along x.
  size_t width;
  // The cells along y.
  size_t height;
  // The width of a cell.
  double resolution;
  // The x, y and yaw of the first cell's outer corner.
  double origin[3];
  // Unless this is set, unknown cells are obstacles.
  bool unknown_is_free;
  // Unless this is set, all space off the map is.
  bool off_map_is_free;
} PathsumMap;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *pathsum_version(void);

// Builds the controller of a saved model, on "auto", "gpu", "cpu" or "reference". `seed` may be
// null, to keep the saved one.
enum PathsumResult pathsum_controller_load(const char *path,
                                           const char *backend,
                                           const uint64_t *seed,
                                           struct PathsumController **controller);

// Frees a controller. Null is allowed.
void pathsum_controller_free(struct PathsumController *controller);

// Gives the controller's sizes and times.
enum PathsumResult pathsum_controller_sizes(const struct PathsumController *controller,
                                            struct PathsumSizes *sizes);

// Runs one cycle from the measured state. `time` is in seconds on the caller's clock, or null for
// one period after the last cycle.
enum PathsumResult pathsum_controller_step(struct PathsumController *controller,
                                           const double *state,
                                           size_t states,
                                           const double *time,
                                           struct PathsumCommand *command);

// Describes the back end and its hardware. The text lasts until the next call of this function.
enum PathsumResult pathsum_controller_backend(struct PathsumController *controller,
                                              const char **description);

// Moves to another back end, as after a lost device, with the plan, the settings and the data.
enum PathsumResult pathsum_controller_set_backend(struct PathsumController *controller,
                                                  const char *backend);

// Sets the lowest and the highest value of each control.
enum PathsumResult pathsum_controller_set_bounds(struct PathsumController *controller,
                                                 const double *low,
                                                 const double *high,
                                                 size_t controls);

// Says what the plant has been getting, as when taking over a moving robot.
enum PathsumResult pathsum_controller_set_previous_control(struct PathsumController *controller,
                                                           const double *control,
                                                           size_t controls);

// Forgets the plan. Settings stay, and so do the commands already sent.
enum PathsumResult pathsum_controller_reset(struct PathsumController *controller);

// Changes a parameter.
enum PathsumResult pathsum_controller_set_parameter(struct PathsumController *controller,
                                                    const char *name,
                                                    const double *values,
                                                    size_t count);

// Replaces an input by `rows` rows of `width` values. Row 0 is now, and the last row holds.
enum PathsumResult pathsum_controller_set_input(struct PathsumController *controller,
                                                const char *name,
                                                const double *values,
                                                size_t rows,
                                                size_t width);

// Replaces a grid's cells, with `size` of them along each of its `axes` and x varying fastest.
// `placement` may be null, to keep the grid where it is.
enum PathsumResult pathsum_controller_set_grid(struct PathsumController *controller,
                                               const char *name,
                                               const float *values,
                                               const size_t *size,
                                               size_t axes,
                                               const struct PathsumPlacement *placement);

// Overwrites a box of a grid's cells, from `corner` on.
enum PathsumResult pathsum_controller_patch_grid(struct PathsumController *controller,
                                                 const char *name,
                                                 const float *values,
                                                 const size_t *corner,
                                                 const size_t *size,
                                                 size_t axes);

// Why this thread's last failed call failed. The text lasts until its next failure.
const char *pathsum_last_error(void);

// Measures a map, for the model's distance field of this name. This needs no controller, so it can
// run on another thread.
enum PathsumResult pathsum_distance_field_new(const char *name,
                                              const struct PathsumMap *map,
                                              struct PathsumDistanceField **field);

// Frees a field, which a controller that it was sent to does not need. Null is allowed.
void pathsum_distance_field_free(struct PathsumDistanceField *field);

// Replaces the controller's distance field of the same name.
enum PathsumResult pathsum_distance_field_send(const struct PathsumDistanceField *field,
                                               struct PathsumController *controller);

// Finds the way to (x, y) from everywhere on a field's map, for the model's cost-to-go of this
// name, and for a robot of `radius` that keeps a `berth` from walls where it can.
enum PathsumResult pathsum_cost_to_go_new(const char *name,
                                          const struct PathsumDistanceField *field,
                                          double x,
                                          double y,
                                          double radius,
                                          double berth,
                                          struct PathsumCostToGo **cost_to_go);

// Frees a cost-to-go, which a controller that it was sent to does not need. Null is allowed.
void pathsum_cost_to_go_free(struct PathsumCostToGo *cost_to_go);

// Replaces the controller's cost-to-go of the same name.
enum PathsumResult pathsum_cost_to_go_send(const struct PathsumCostToGo *cost_to_go,
                                           struct PathsumController *controller);

// Makes the model's track of this name from `count` pairs of x and y. `widths`, as pairs to the
// right and to the left, and `speeds` may be null.
enum PathsumResult pathsum_track_new(const char *name,
                                     const double *points,
                                     const double *widths,
                                     const double *speeds,
                                     size_t count,
                                     bool is_closed,
                                     struct PathsumTrack **track);

// Frees a track. Null is allowed.
void pathsum_track_free(struct PathsumTrack *track);

// Replaces the controller's track of the same name.
enum PathsumResult pathsum_track_send(const struct PathsumTrack *track,
                                      struct PathsumController *controller);

// Gives the progress of (x, y) along a track. With the `last` progress, the search stays on that
// stretch; with null, the whole line is searched.
enum PathsumResult pathsum_track_locate(const struct PathsumTrack *track,
                                        double x,
                                        double y,
                                        const double *last,
                                        double *progress);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PATHSUM_H */
