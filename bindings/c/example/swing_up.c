#include <math.h>
#include <pathsum.h>
#include <stdio.h>

int main(void) {
    PathsumController* controller = NULL;
    PathsumResult result = pathsum_controller_load("pendulum.pathsum", "cpu", 0, NULL, &controller);
    double state[2] = {0, 0};
    for (int cycle = 0; cycle < 400 && result == PATHSUM_RESULT_OK; ++cycle) {
        PathsumCommand command;
        result = pathsum_controller_step(controller, state, 2, NULL, &command);
        if (result != PATHSUM_RESULT_OK || command.status == PATHSUM_STATUS_INFEASIBLE) break;
        state[1] += 0.02 * (command.control[0] - 9.81 * sin(state[0]));  // your plant
        state[0] += 0.02 * state[1];
    }
    if (result != PATHSUM_RESULT_OK) fprintf(stderr, "%s\n", pathsum_last_error());
    pathsum_controller_free(controller);
    return cos(state[0]) < -0.95 ? 0 : 1;
}
