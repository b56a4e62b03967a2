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
    auto other = pathsum::Controller::load_with("robot.pathsum", {{"horizon", 9}, {"period", 0.02}}, "cpu");
    require(other.sizes().horizon == 9 && other.sizes().period == 0.02, "settings by name");

    // A room of 6 x 4 m, with a wall across it up to y = 2.5.
    std::vector<int8_t> cells(120 * 80);
    for (int row = 0; row < 50; ++row) cells[row * 120 + 60] = 100;
    pathsum::DistanceField walls("walls", {cells.data(), 120, 80, 0.05, {0, 0, 0}});
    walls.send(controller);
    pathsum::CostToGo way("way", walls, 5, 1, 0.22);
    require(way.is_reachable_from(1, 1) && !way.is_reachable_from(9, 9), "reachable");
    way.send(controller);
    try {
        pathsum::CostToGo("way", walls, 3.02, 1, 0.22);
        require(false, "a goal in the wall is refused");
    } catch (const pathsum::Error& error) {
        require(std::string(error.what()).find("inside a wall") != std::string::npos, error.what());
    }

    std::vector<double> pose{1, 1, 0};
    controller.step(pose, -0.05);
    const std::vector<double> gain = controller.gain();
    require(gain.size() == 6 && gain != std::vector<double>(6), "the gain");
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
    changes_cost_by(100, [&] { controller.set_parameter("extra", {100}); }, "parameter");
    changes_cost_by(200, [&] { controller.set_input("toll", row, 1, 1); }, "input");
    changes_cost_by(300, [&] { controller.set_grid("mud", flat, {2, 2}, {{{1, -3}, {4, 4}, 0}}); }, "grid");
    changes_cost_by(400, [&] { controller.patch_grid("mud", patch, {0, 0}, {2, 2}); }, "patch");
    pathsum::Track north("path", points, 2);
    changes_cost_by(157, [&] { north.send(controller); }, "track");
    require(std::abs(north.locate(1, 4).progress - 4) < 1e-9, "progress");
    const PathsumLocation outside = pathsum::Track::load("path", "ring.csv").locate(7, 0);
    require(!outside.is_on_track && std::abs(outside.lateral + 2) < 0.01, "location");
    const pathsum::Track mirrored = pathsum::Track::load("path", "ring.csv", {"x=y_m,y=x_m", {}, false});
    require(mirrored.locate(0, 5).progress == 0 && mirrored.locate(-0.05, 5, 31.2).progress < 31.3, "a format");
    try {
        pathsum::Track::load("path", "ring.csv", {{}, "km/h"});
        require(false, "a unit of no speed is refused");
    } catch (const pathsum::Error& error) {
        require(std::string(error.what()).find("no column is the speed") != std::string::npos, error.what());
    }
    controller.save("changed.pathsum");

    // Whatever comes to stand where the robot is shows by its name.
    auto broken = [&] {
        const PathsumCommand command = controller.step(pose);
        std::string names;
        for (size_t i = 0; i < command.violation_count; ++i)
            if (command.violations[i].value > 0) names += command.violations[i].name;
        return names;
    };
    const pathsum::MovingObstacles people{"people", 2};
    people.send(controller, {{0.5, pose.data(), 1}});
    require(broken() == "people", "a mover");
    people.send(controller, {});
    const std::vector<int8_t> crate(20 * 20, 100);
    walls.patch(controller, crate.data(), 90, 10, 20, 20);
    require(broken() == "walls", "a crate");
    PathsumObstacles obstacles = pathsum_obstacles_default();
    obstacles.off_map = false;
    pathsum::DistanceField::load("walls", "room.yaml", obstacles).send(controller);
    require(broken().empty(), "an empty room");

    controller.set_samples(99);
    controller.set_temperature(0.25);
    controller.set_time(100);
    PathsumCommand command = controller.step(pose);
    require(command.search.samples == 99 && command.search.temperature == 0.25, "the search");
    require(command.cost_count == 2 && std::abs(command.costs[0].value + command.costs[1].value - command.cost) < 1e-6,
            "the costs");

    // With no noise the plan is sent, as far as the limits allow.
    const double plan[] = {0.3, 1};
    controller.set_noise({0, 0});
    controller.set_bounds({-1, -1}, {0.2, 1});
    controller.set_rate_limits({-99, -2}, {99, 2});
    controller.set_previous_control({0, 0});
    controller.set_plan(plan, 1, 2);
    command = controller.step(pose);
    require(std::abs(command.control[0] - 0.2) + std::abs(command.control[1] - 0.1) < 1e-6, "the limits");

    controller.set_backend("reference");
    controller.reset();
    require(controller.step(pose).search.ess >= 1, "another back end");
}
