// Makes each kind of mistake with a saved model. A size past a limit comes with a short array, which
// must not be read.
#include <math.h>
#include <pathsum.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(PathsumResult found, PathsumResult wanted, const char* words) {
    if (found != wanted || (found != PATHSUM_RESULT_OK && !strstr(pathsum_last_error(), words))) {
        fprintf(stderr, "expected %d (%s), got %d (%s)\n", wanted, words, found, pathsum_last_error());
        exit(1);
    }
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    const PathsumResult ok = PATHSUM_RESULT_OK, invalid = PATHSUM_RESULT_INVALID;
    const char *path = arguments[1], *backend = "cpu";
    PathsumController* controller = NULL;
    expect(pathsum_controller_load("none", backend, 0, NULL, &controller), PATHSUM_RESULT_FILE, "none");
    expect(pathsum_controller_load(arguments[0], backend, 0, NULL, &controller), PATHSUM_RESULT_FILE, "not a saved");
    expect(pathsum_controller_load(path, "cuda", 0, NULL, &controller), invalid, "cuda");
    expect(pathsum_controller_load(path, backend, 1025, NULL, &controller), invalid, "limit");
    expect(pathsum_controller_load(NULL, backend, 0, NULL, &controller), invalid, "null");
    expect(pathsum_controller_load(path, backend, 0, NULL, NULL), invalid, "null");
    const PathsumSetting wrong[] = {{"haste", 1}, {"samples", 2.5}, {"escapes", 2}, {"deadline", NAN},
                                    {"instances", 2}, {"horizon", 0}, {NULL, 1}};
    const char* words[] = {"no setting named", "whole number", "true or false", "seconds", "1 in C", "horizon", "null"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; ++i) {
        expect(pathsum_controller_load_with(path, backend, 0, wrong + i, 1, &controller), invalid, words[i]);
    }
    expect(pathsum_controller_load_with(path, backend, 0, wrong, SIZE_MAX, &controller), invalid, "limit");
    expect(pathsum_controller_load(path, backend, 0, NULL, &controller), ok, "");

    PathsumSizes sizes;
    PathsumCommand command;
    double start[8] = {0}, broken[8] = {NAN};
    expect(pathsum_controller_sizes(controller, &sizes), ok, "");
    expect(pathsum_controller_step(NULL, start, sizes.states, NULL, &command), invalid, "null");
    expect(pathsum_controller_step(controller, NULL, sizes.states, NULL, &command), invalid, "null");
    expect(pathsum_controller_step(controller, start, sizes.states, NULL, NULL), invalid, "null");
    expect(pathsum_controller_step(controller, start, 7, NULL, &command), invalid, "but has 7");
    expect(pathsum_controller_step(controller, start, SIZE_MAX, NULL, &command), invalid, "limit");
    expect(pathsum_controller_step(controller, broken, sizes.states, NULL, &command), invalid, "NaN");
    expect(pathsum_controller_set_parameter(controller, "nothing", start, 1), invalid, "no parameter");
    expect(pathsum_controller_set_parameter(controller, "\xff", start, 1), invalid, "UTF-8");
    expect(pathsum_controller_set_input(controller, "nothing", start, 0, 0), invalid, "no input");
    expect(pathsum_controller_set_bounds(controller, broken, start, sizes.controls), invalid, "bounds");
    expect(pathsum_controller_gain(controller, start, 1, 7), invalid, "1 by 7");

    const size_t many = ((size_t)1 << 28) + 1, sides[] = {1 << 20, 1 << 20}, corner[] = {0, 0};
    const float cells[] = {0};
    const int8_t occupancies[] = {0};
    const PathsumMap map = {occupancies, 1 << 15, 1 << 15, 1, {0, 0, 0}};
    const PathsumMover mover = {1, start, 2000000};
    PathsumDistanceField* field = NULL;
    PathsumTrack* track = NULL;
    expect(pathsum_controller_step(controller, start, 4097, NULL, &command), invalid, "limit");
    expect(pathsum_controller_set_samples(controller, many), invalid, "limit");
    expect(pathsum_controller_set_noise(controller, start, 257), invalid, "limit");
    expect(pathsum_controller_set_plan(controller, start, many, 1), invalid, "limit");
    expect(pathsum_controller_set_parameter(controller, "p", start, many), invalid, "limit");
    expect(pathsum_controller_set_input(controller, "i", start, SIZE_MAX, 2), invalid, "limit");
    expect(pathsum_controller_set_grid(controller, "g", cells, sides, 2, NULL), invalid, "limit");
    expect(pathsum_controller_set_grid(controller, "g", cells, sides, 4, NULL), invalid, "limit");
    expect(pathsum_controller_patch_grid(controller, "g", cells, corner, sides, 2), invalid, "limit");
    expect(pathsum_distance_field_new("f", &map, NULL, &field), invalid, "limit");
    expect(pathsum_track_new("t", start, NULL, NULL, (1 << 22) + 1, false, &track), invalid, "limit");
    expect(pathsum_moving_obstacles_send("m", 257, &mover, 1, controller), invalid, "limit");
    expect(pathsum_moving_obstacles_send("m", 1, &mover, 2, controller), invalid, "limit");
    expect(pathsum_moving_obstacles_send("m", 1, &mover, 1, controller), invalid, "limit");

    expect(pathsum_controller_step(controller, start, sizes.states, NULL, &command), ok, "");
    pathsum_controller_free(controller);
    pathsum_controller_free(NULL);
    return 0;
}
