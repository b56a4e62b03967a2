// The C column of table.py: `wide OPERATION SIZE` prints the CPU seconds of one call, on the inputs
// that inputs.py left in the current folder.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <pathsum.hpp>

// Doubles the calls until they take a tenth of a second, and ends the program.
template <class Call>
[[noreturn]] void report(Call call) {
    for (int calls = 1;; calls *= 2) {
        std::clock_t began = std::clock();
        for (int i = 0; i < calls; ++i) call();
        double taken = double(std::clock() - began) / CLOCKS_PER_SEC;
        if (taken > 0.1) {
            std::printf("%g\n", taken / calls);
            std::exit(0);
        }
    }
}

template <class T>
std::vector<T> read(const char* file, size_t count) {
    std::vector<T> values(count);
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(values.data()), count * sizeof(T));
    return values;
}

int main(int, char** arguments) {
    const std::string operation = arguments[1];
    const size_t n = std::stoul(arguments[2]);
    if (operation == "load_controller") report([] { pathsum::Controller("model.pathsum", "cpu"); });
    if (operation == "step" || operation == "set_parameter" || operation == "set_input" ||
        operation == "set_grid" || operation == "patch_grid") {
        pathsum::Controller own("model.pathsum", "cpu");
        const size_t states = own.sizes().states;
        const auto x = states == 3 ? std::vector<double>{1, 1, 0} : std::vector<double>(states, 0.1);
        const std::vector<double> values(operation == "set_input" ? 2 * n : n, 1);
        const std::vector<float> cells(operation == "set_grid" ? n * n : 64, 1);
        report([&] {
            if (operation == "set_parameter") own.set_parameter("data", values);
            if (operation == "set_input") own.set_input("data", values.data(), n, 2);
            if (operation == "set_grid") own.set_grid("data", cells.data(), {n, n});
            if (operation == "patch_grid") own.patch_grid("data", cells.data(), {0, 0}, {8, 8});
            own.step(x);
        });
    }
    if (operation == "gain" || operation == "save") {
        pathsum::Controller own("model.pathsum", "cpu");
        own.step(std::vector<double>(own.sizes().states, 0.1));
        if (operation == "gain") report([&] { own.gain(); });
        report([&] { own.save("copy.pathsum"); });
    }
    if (operation == "patch_field") {
        pathsum::Controller own("model.pathsum", "cpu");
        auto walls = pathsum::DistanceField::load("walls", "map.yaml");
        const int8_t cells[64] = {};
        report([&] { walls.patch(own, cells, 0, 0, 8, 8); });
    }
    if (operation == "load_track") report([] { pathsum::Track::load("line", "line.csv"); });
    if (operation == "field" || operation == "cost_to_go") {
        const auto cells = read<int8_t>("map.cells", n * n);
        const PathsumMap map{cells.data(), n, n, 0.05, {0, 0, 0}};
        if (operation == "field") report([&] { pathsum::DistanceField("walls", map); });
        const pathsum::DistanceField walls("walls", map);
        report([&] { pathsum::CostToGo("way", walls, 3, 3, 0.2); });
    }
    if (operation == "track" || operation == "locate" || operation == "follow") {
        const auto points = read<double>("line.points", 2 * n);
        if (operation == "track") report([&] { pathsum::Track("line", points.data(), n, true); });
        const pathsum::Track track("line", points.data(), n, true);
        report([&] { operation == "locate" ? track.locate(0, 10) : track.locate(12, 0.5, 0.4); });
    }
    std::puts("-");
}
