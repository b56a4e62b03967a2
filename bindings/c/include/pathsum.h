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

// A setting that is one number, such as "samples", "deadline" or "escapes".
typedef struct PathsumSetting {
  // The name that it has in Rust and in Python.
  const char *name;
  // A time is in seconds, and a flag is 0 or 1.
  double value;
} PathsumSetting;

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

// A named cost or constraint.
typedef struct PathsumTerm {
  // What the model calls it.
  const char *name;
  // The cost, or the violation.
  double value;
} PathsumTerm;

// The figures of a round of search. If no path lived, `ess`, `temperature` and `kl` are 0.
typedef struct PathsumSearch {
  // The rounds in the cycle.
  size_t rounds;
  // The paths in a round.
  uint64_t samples;
  // The paths that broke a constraint or had an infinite cost.
  uint64_t dead;
  // The paths whose cost was NaN, which points to a fault in the model.
  uint64_t invalid;
  // The effective sample size.
  double ess;
  // The temperature, in units of cost.
  double temperature;
  // The divergence of the weights from equal ones, in nats.
  double kl;
} PathsumSearch;

// What one cycle decided. Its arrays belong to the controller, and last until its next step.
typedef struct PathsumCommand {
  // What to send now: finite, within the limits, and `controls` long.
  const double *control;
  // Where it came from.
  enum PathsumStatus status;
  // Whether `auto` has lost its GPU, and goes on with the CPU. The back end's description says why.
  bool gpu_failed;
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
  // Each named cost, summed along the path.
  const struct PathsumTerm *costs;
  // The number of named costs.
  size_t cost_count;
  // By how much each named constraint is broken along the path.
  const struct PathsumTerm *violations;
  // The number of named constraints.
  size_t violation_count;
  // How the last round of the search went.
  struct PathsumSearch search;
} PathsumCommand;

// Where a grid lies. Leave the entries past its number of axes at 0.
typedef struct PathsumPlacement {
  // The outer corner of the first cell.
  double origin[3];
  // The width of a cell along each axis.
  double resolution[3];
  // The turn about the origin, anticlockwise.
  double yaw;
} PathsumPlacement;

// What counts as an obstacle. Start from `pathsum_obstacles_default`.
typedef struct PathsumObstacles {
  // Cells of this occupancy or more do.
  int8_t threshold;
  // Whether unknown cells do.
  bool unknown;
  // Whether all space off the map does.
  bool off_map;
  // The largest distance that is told apart. It must exceed the robot's radius.
  double reach;
} PathsumObstacles;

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
} PathsumMap;

// A disc that moves.
typedef struct PathsumMover {
  // The disc's radius.
  double radius;
  // The x and y of its centre now, one step from now, and so on. It stays at the last.
  const double *path;
  // The pairs in `path`.
  size_t path_rows;
} PathsumMover;

// Where a point is with respect to a track.
typedef struct PathsumLocation {
  // The progress of the nearest point of the line.
  double progress;
  // The distance from that point, positive to the left.
  double lateral;
  // The distances from that point to the right and to the left edge.
  double widths[2];
  // Whether it is between the edges.
  bool is_on_track;
} PathsumLocation;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *pathsum_version(void);

// Builds the controller of a saved model, on "auto", "gpu", "cpu" or "reference". On the CPU it
// uses at most `threads`, or with 0 all cores. `seed` may be null, to keep the saved one.
enum PathsumResult pathsum_controller_load(const char *path,
                                           const char *backend,
                                           size_t threads,
                                           const uint64_t *seed,
                                           struct PathsumController **controller);

// As `pathsum_controller_load`, with `count` settings in place of the saved ones.
enum PathsumResult pathsum_controller_load_with(const char *path,
                                                const char *backend,
                                                size_t threads,
                                                const struct PathsumSetting *settings,
                                                size_t count,
                                                struct PathsumController **controller);

// Writes the model with its data and the settings as they are now, but not what cycles have worked
// out.
enum PathsumResult pathsum_controller_save(struct PathsumController *controller, const char *path);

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

// Writes du/dx for the last command: a row of `states` for each of `controls`. It takes two cycles
// for each entry of the state.
enum PathsumResult pathsum_controller_gain(struct PathsumController *controller,
                                           double *gain,
                                           size_t controls,
                                           size_t states);

// Changes a parameter.
enum PathsumResult pathsum_controller_set_parameter(struct PathsumController *controller,
                                                    const char *name,
                                                    const double *values,
                                                    size_t count);

// Replaces an input by `count` rows of `width` values. Row 0 is now, and the last row holds.
enum PathsumResult pathsum_controller_set_input(struct PathsumController *controller,
                                                const char *name,
                                                const double *values,
                                                size_t count,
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

// Cells of 50 or more, unknown ones and all space off the map, with a reach of 3 m.
struct PathsumObstacles pathsum_obstacles_default(void);

// Measures a map, for the model's distance field of this name. `obstacles` may be null, for the
// default. This needs no controller, so it can run on another thread.
enum PathsumResult pathsum_distance_field_new(const char *name,
                                              const struct PathsumMap *map,
                                              const struct PathsumObstacles *obstacles,
                                              struct PathsumDistanceField **field);

// As `pathsum_distance_field_new`, for a map_server YAML file and its image.
enum PathsumResult pathsum_distance_field_load(const char *name,
                                               const char *path,
                                               const struct PathsumObstacles *obstacles,
                                               struct PathsumDistanceField **field);

// Frees a field, which a controller that it was sent to does not need. Null is allowed.
void pathsum_distance_field_free(struct PathsumDistanceField *field);

// Replaces the controller's distance field of the same name.
enum PathsumResult pathsum_distance_field_send(const struct PathsumDistanceField *field,
                                               struct PathsumController *controller);

// Gives `width` by `height` cells of the map, from column `x` and row `y` on, new occupancies: in
// the field, and in the controller that it was sent to.
enum PathsumResult pathsum_distance_field_patch(struct PathsumDistanceField *field,
                                                struct PathsumController *controller,
                                                const int8_t *cells,
                                                size_t x,
                                                size_t y,
                                                size_t width,
                                                size_t height);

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

// Tells whether any way leads from (x, y) to the goal.
enum PathsumResult pathsum_cost_to_go_is_reachable_from(const struct PathsumCostToGo *cost_to_go,
                                                        double x,
                                                        double y,
                                                        bool *answer);

// Replaces the predictions of the model's moving obstacles of this name and `capacity`, by `count`
// movers. Send fresh ones before each cycle.
enum PathsumResult pathsum_moving_obstacles_send(const char *name,
                                                 size_t capacity,
                                                 const struct PathsumMover *movers,
                                                 size_t count,
                                                 struct PathsumController *controller);

// Why this thread's last failed call failed. The text lasts until its next failure.
const char *pathsum_last_error(void);

// Moves to another back end, with the plan, the settings and the data. The arguments are those of
// `pathsum_controller_load`.
enum PathsumResult pathsum_controller_set_backend(struct PathsumController *controller,
                                                  const char *backend,
                                                  size_t threads);

// Sets the time that the model sees in the next cycle.
enum PathsumResult pathsum_controller_set_time(struct PathsumController *controller, double time);

// Sets the lowest and the highest value of each control.
enum PathsumResult pathsum_controller_set_bounds(struct PathsumController *controller,
                                                 const double *low,
                                                 const double *high,
                                                 size_t controls);

// Sets how far each control may fall, which is negative, and rise in a second.
enum PathsumResult pathsum_controller_set_rate_limits(struct PathsumController *controller,
                                                      const double *fall,
                                                      const double *rise,
                                                      size_t controls);

// Sets each control's standard deviation.
enum PathsumResult pathsum_controller_set_noise(struct PathsumController *controller,
                                                const double *noise,
                                                size_t controls);

// Sets a fixed temperature, in units of cost.
enum PathsumResult pathsum_controller_set_temperature(struct PathsumController *controller,
                                                      double temperature);

// Sets the paths in each round.
enum PathsumResult pathsum_controller_set_samples(struct PathsumController *controller,
                                                  size_t samples);

// Sets the plan that the next cycle starts from, as `count` rows of `controls`. The last row holds.
enum PathsumResult pathsum_controller_set_plan(struct PathsumController *controller,
                                               const double *plan,
                                               size_t count,
                                               size_t controls);

// Says what the plant has been getting, as when taking over a moving robot.
enum PathsumResult pathsum_controller_set_previous_control(struct PathsumController *controller,
                                                           const double *control,
                                                           size_t controls);

// Forgets the plan. Settings stay, and so do the commands already sent.
enum PathsumResult pathsum_controller_reset(struct PathsumController *controller);

// Makes the model's track of this name from `count` pairs of x and y. `widths`, as pairs to the
// right and to the left, and `speeds` may be null.
enum PathsumResult pathsum_track_new(const char *name,
                                     const double *points,
                                     const double *widths,
                                     const double *speeds,
                                     size_t count,
                                     bool is_closed,
                                     struct PathsumTrack **track);

// Reads the model's track of this name from a CSV file: a centre line, a race line, or x and y.
enum PathsumResult pathsum_track_load(const char *name,
                                      const char *path,
                                      struct PathsumTrack **track);

// As `pathsum_track_load`, with what the file does not say itself. Each of these may be null:
// `columns`, such as "_,x,y,speed" in the file's order or "x=east,y=north" by heading;
// `speed_unit`, such as "km/h"; and `is_closed`, whether the line is a loop.
enum PathsumResult pathsum_track_load_with(const char *name,
                                           const char *path,
                                           const char *columns,
                                           const char *speed_unit,
                                           const bool *is_closed,
                                           struct PathsumTrack **track);

// Frees a track. Null is allowed.
void pathsum_track_free(struct PathsumTrack *track);

// Replaces the controller's track of the same name.
enum PathsumResult pathsum_track_send(const struct PathsumTrack *track,
                                      struct PathsumController *controller);

// Finds (x, y) on a track. With the `last` progress, the search stays on that stretch;
// with null, the whole line is searched.
enum PathsumResult pathsum_track_locate(const struct PathsumTrack *track,
                                        double x,
                                        double y,
                                        const double *last,
                                        struct PathsumLocation *location);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PATHSUM_H */
