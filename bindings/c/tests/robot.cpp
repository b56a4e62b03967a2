// A robot whose map, goal, path, grid, input and parameter all come from C++ while it runs.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <pathsum.hpp>

static void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::exit(1);
    }
}

int main() {
    pathsum::Controller controller("robot.pathsum", "cpu");
    require(controller.backend().find("cpu") == 0 && controller.sizes().period == 0.05, "sizes");

    // A room of 6 x 4 m, with a wall across it up to y = 2.5.
    std::vector<int8_t> cells(120 * 80);
    for (int row = 0; row < 50; ++row) cells[row * 120 + 60] = 100;
    pathsum::DistanceField walls("walls", {cells.data(), 120, 80, 0.05, {0, 0, 0}, false, false});
    walls.send(controller);
    pathsum::CostToGo("way", walls, 5, 1, 0.22).send(controller);
    try {
        pathsum::CostToGo("way", walls, 3.02, 1, 0.22);
        require(false, "a goal in the wall is refused");
    } catch (const pathsum::Error& error) {
        require(std::string(error.what()).find("inside a wall") != std::string::npos, error.what());
    }

    std::vector<double> pose{1, 1, 0};
    for (int cycle = 0; cycle < 400; ++cycle) {
        PathsumCommand command = controller.step(pose, 0.05 * cycle);
        require(command.status != PATHSUM_STATUS_INFEASIBLE, "feasible");
        pose.assign(command.path + 3, command.path + 6);
        require(std::abs(pose[0] - 3.025) > 0.22 || pose[1] > 2.5, "clear of the wall");
    }
    require(std::hypot(pose[0] - 5, pose[1] - 1) < 0.15, "at the goal");

    // The model's terminal cost is the sum of one parameter, input, grid and track's heading.
    auto changes_cost_by = [&](double amount, auto change, const char* what) {
        double before = controller.step(pose).cost;
        change();
        require(std::abs(controller.step(pose).cost - before - amount) < 0.1 * amount, what);
    };
    const double row[] = {200}, points[] = {0, 0, 0, 9};
    const float flat[] = {300, 300, 300, 300}, patch[] = {700, 700, 700, 700};
    const size_t corner[] = {0, 0}, size[] = {2, 2};
    changes_cost_by(100, [&] { controller.set_parameter("extra", {100}); }, "parameter");
    changes_cost_by(200, [&] { controller.set_input("toll", row, 1, 1); }, "input");
    changes_cost_by(300, [&] { controller.set_grid("mud", flat, {2, 2}, {{{4, 0}, {1, 1}, 0}}); }, "grid");
    changes_cost_by(400, [&] {
        pathsum::check(pathsum_controller_patch_grid(controller.get(), "mud", patch, corner, size, 2));
    }, "patch");
    pathsum::Track north("path", points, 2);
    changes_cost_by(157, [&] { north.send(controller); }, "track");
    require(std::abs(north.locate(1, 4) - 4) < 1e-9, "progress");

    controller.set_backend("reference");
    controller.set_previous_control({0, 0});
    controller.reset();
    require(controller.step(pose).ess >= 1, "another back end");
}
