// `commands FILE BACKEND THREADS` prints the first control for each state on standard input, to the
// last bit, for other languages to match; and then the back end. States have two entries.
#include <pathsum.h>
#include <stdio.h>
#include <stdlib.h>

static void check(PathsumResult result) {
    if (result != PATHSUM_RESULT_OK) {
        fprintf(stderr, "%s\n", pathsum_last_error());
        exit(1);
    }
}

int main(int count, char** arguments) {
    if (count != 4) return 2;
    const uint64_t seed = 7;
    PathsumController* controller;
    PathsumSizes sizes;
    check(pathsum_controller_load(arguments[1], arguments[2], atoi(arguments[3]), &seed, &controller));
    check(pathsum_controller_sizes(controller, &sizes));
    for (double state[2]; scanf("%la %la", &state[0], &state[1]) == 2;) {
        PathsumCommand command;
        check(pathsum_controller_step(controller, state, 2, NULL, &command));
        if (command.plan_rows != sizes.horizon || command.path_rows != sizes.horizon + 1) return 1;
        printf("%a\n", command.control[0]);
    }
    const char* backend;
    check(pathsum_controller_backend(controller, &backend));
    puts(backend);
    pathsum_controller_free(controller);
    return 0;
}
