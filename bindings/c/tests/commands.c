// Prints the first control of 50 cycles of a saved model, to the last bit, for other languages to
// match. Each cycle starts where the last one predicted. Before that, it makes each kind of mistake.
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
    if (count != 3) return 2;
    const PathsumResult ok = PATHSUM_RESULT_OK, invalid = PATHSUM_RESULT_INVALID;
    const char *path = arguments[1], *backend = arguments[2];
    const uint64_t seed = 7;
    PathsumController* controller = NULL;
    expect(pathsum_controller_load("none", backend, NULL, &controller), PATHSUM_RESULT_FILE, "none");
    expect(pathsum_controller_load(arguments[0], backend, NULL, &controller), PATHSUM_RESULT_FILE, "not a saved");
    expect(pathsum_controller_load(path, "cuda", NULL, &controller), invalid, "cuda");
    expect(pathsum_controller_load(NULL, backend, NULL, &controller), invalid, "null");
    expect(pathsum_controller_load(path, backend, NULL, NULL), invalid, "null");
    expect(pathsum_controller_load(path, backend, &seed, &controller), ok, "");

    PathsumSizes sizes;
    PathsumCommand command;
    double start[8] = {0}, broken[8] = {NAN};
    expect(pathsum_controller_sizes(controller, &sizes), ok, "");
    expect(pathsum_controller_step(NULL, start, sizes.states, NULL, &command), invalid, "null");
    expect(pathsum_controller_step(controller, NULL, sizes.states, NULL, &command), invalid, "null");
    expect(pathsum_controller_step(controller, start, sizes.states, NULL, NULL), invalid, "null");
    expect(pathsum_controller_step(controller, start, 7, NULL, &command), invalid, "but has 7");
    expect(pathsum_controller_step(controller, start, SIZE_MAX, NULL, &command), invalid, "at most");
    expect(pathsum_controller_step(controller, broken, sizes.states, NULL, &command), invalid, "NaN");
    expect(pathsum_controller_set_parameter(controller, "nothing", start, 1), invalid, "no parameter");
    expect(pathsum_controller_set_parameter(controller, "\xff", start, 1), invalid, "UTF-8");
    expect(pathsum_controller_set_input(controller, "nothing", start, 0, 0), invalid, "no input");
    expect(pathsum_controller_set_bounds(controller, broken, start, sizes.controls), invalid, "bounds");

    const double* state = start;
    for (int cycle = 0; cycle < 50; ++cycle) {
        expect(pathsum_controller_step(controller, state, sizes.states, NULL, &command), ok, "");
        if (command.plan_rows != sizes.horizon || command.path_rows != sizes.horizon + 1) return 1;
        printf("%a\n", command.control[0]);
        state = command.path + sizes.states;
    }
    pathsum_controller_free(controller);
    pathsum_controller_free(NULL);
    return 0;
}
