#include <cmath>
#include <pathsum.hpp>

int main() {
    pathsum::Controller controller("pendulum.pathsum");
    double angle = 0, rate = 0;
    for (int cycle = 0; cycle < 400; ++cycle) {
        PathsumCommand command = controller.step({angle, rate});
        if (command.status == PATHSUM_STATUS_INFEASIBLE) return 1;
        rate += 0.02 * (command.control[0] - 9.81 * std::sin(angle));  // your plant
        angle += 0.02 * rate;
    }
    return std::cos(angle) < -0.95 ? 0 : 1;
}
