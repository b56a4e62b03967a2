// pathsum for C++17: the C interface with ownership, and with exceptions in place of results.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "pathsum.h"

namespace pathsum {

// A call failed, and changed nothing.
struct Error : std::runtime_error {
    explicit Error(PathsumResult result, const char* why = pathsum_last_error())
        : std::runtime_error(why), result(result) {}
    PathsumResult result;
};

// Throws unless a call of the C interface worked.
inline void check(PathsumResult result) {
    if (result != PATHSUM_RESULT_OK) throw Error(result);
}

namespace detail {

template <class T>
const T* pointer(const std::optional<T>& value) {
    return value ? &*value : nullptr;
}

inline const char* text(const std::optional<std::string>& value) { return value ? value->c_str() : nullptr; }

template <class T>
size_t common_size(const std::vector<T>& first, const std::vector<T>& second) {
    if (first.size() != second.size()) throw Error(PATHSUM_RESULT_INVALID, "the two lists differ in length");
    return first.size();
}

template <class T, void (*Free)(T*)>
class Owner {
public:
    // For the functions of the C interface.
    T* get() const { return object_.get(); }

protected:
    template <class Make, class... Arguments>
    explicit Owner(Make make, Arguments... arguments) : object_(nullptr, Free) {
        T* made = nullptr;
        check(make(arguments..., &made));
        object_.reset(made);
    }

private:
    std::unique_ptr<T, void (*)(T*)> object_;
};

}  // namespace detail

// Each method of these classes is the function of pathsum.h that has its name.
class Controller : public detail::Owner<PathsumController, pathsum_controller_free> {
public:
    explicit Controller(const std::string& path, const std::string& backend = "auto", size_t threads = 0,
                        std::optional<uint64_t> seed = {})
        : Owner(pathsum_controller_load, path.c_str(), backend.c_str(), threads, detail::pointer(seed)) {}

    // With settings in place of the saved ones, such as {{"samples", 4096}, {"deadline", 0.01}}.
    static Controller load_with(const std::string& path, const std::vector<PathsumSetting>& settings,
                                const std::string& backend = "auto", size_t threads = 0) {
        return Controller(settings, path.c_str(), backend.c_str(), threads);
    }

    void save(const std::string& path) { check(pathsum_controller_save(get(), path.c_str())); }

    // The command's arrays last until the next step.
    PathsumCommand step(const std::vector<double>& state, std::optional<double> time = {}) {
        PathsumCommand command;
        check(pathsum_controller_step(get(), state.data(), state.size(), detail::pointer(time), &command));
        return command;
    }

    PathsumSizes sizes() const {
        PathsumSizes sizes;
        check(pathsum_controller_sizes(get(), &sizes));
        return sizes;
    }

    std::string backend() {
        const char* description;
        check(pathsum_controller_backend(get(), &description));
        return description;
    }

    // A row for each control.
    std::vector<double> gain() {
        const PathsumSizes own = sizes();
        std::vector<double> gain(own.controls * own.states);
        check(pathsum_controller_gain(get(), gain.data(), own.controls, own.states));
        return gain;
    }

    void set_backend(const std::string& backend, size_t threads = 0) {
        check(pathsum_controller_set_backend(get(), backend.c_str(), threads));
    }

    void set_time(double time) { check(pathsum_controller_set_time(get(), time)); }

    void set_bounds(const std::vector<double>& low, const std::vector<double>& high) {
        check(pathsum_controller_set_bounds(get(), low.data(), high.data(), detail::common_size(low, high)));
    }

    void set_rate_limits(const std::vector<double>& fall, const std::vector<double>& rise) {
        check(pathsum_controller_set_rate_limits(get(), fall.data(), rise.data(), detail::common_size(fall, rise)));
    }

    void set_noise(const std::vector<double>& noise) {
        check(pathsum_controller_set_noise(get(), noise.data(), noise.size()));
    }

    void set_temperature(double temperature) { check(pathsum_controller_set_temperature(get(), temperature)); }

    void set_samples(size_t samples) { check(pathsum_controller_set_samples(get(), samples)); }

    void set_plan(const double* plan, size_t count, size_t controls) {
        check(pathsum_controller_set_plan(get(), plan, count, controls));
    }

    void set_parameter(const std::string& name, const std::vector<double>& values) {
        check(pathsum_controller_set_parameter(get(), name.c_str(), values.data(), values.size()));
    }

    void set_input(const std::string& name, const double* values, size_t count, size_t width) {
        check(pathsum_controller_set_input(get(), name.c_str(), values, count, width));
    }

    void set_grid(const std::string& name, const float* values, const std::vector<size_t>& size,
                  std::optional<PathsumPlacement> placement = {}) {
        check(pathsum_controller_set_grid(get(), name.c_str(), values, size.data(), size.size(),
                                          detail::pointer(placement)));
    }

    void patch_grid(const std::string& name, const float* values, const std::vector<size_t>& corner,
                    const std::vector<size_t>& size) {
        check(pathsum_controller_patch_grid(get(), name.c_str(), values, corner.data(), size.data(),
                                            detail::common_size(corner, size)));
    }

    void set_previous_control(const std::vector<double>& control) {
        check(pathsum_controller_set_previous_control(get(), control.data(), control.size()));
    }

    void reset() { check(pathsum_controller_reset(get())); }

private:
    Controller(const std::vector<PathsumSetting>& settings, const char* path, const char* backend, size_t threads)
        : Owner(pathsum_controller_load_with, path, backend, threads, settings.data(), settings.size()) {}
};

struct DistanceField : detail::Owner<PathsumDistanceField, pathsum_distance_field_free> {
    DistanceField(const std::string& name, const PathsumMap& map, std::optional<PathsumObstacles> obstacles = {})
        : Owner(pathsum_distance_field_new, name.c_str(), &map, detail::pointer(obstacles)) {}

    static DistanceField load(const std::string& name, const std::string& path,
                              std::optional<PathsumObstacles> obstacles = {}) {
        return DistanceField(pathsum_distance_field_load, name.c_str(), path.c_str(), detail::pointer(obstacles));
    }

    void send(Controller& controller) const { check(pathsum_distance_field_send(get(), controller.get())); }

    void patch(Controller& controller, const int8_t* cells, size_t x, size_t y, size_t width, size_t height) {
        check(pathsum_distance_field_patch(get(), controller.get(), cells, x, y, width, height));
    }

private:
    DistanceField(decltype(pathsum_distance_field_load)* make, const char* name, const char* path,
                  const PathsumObstacles* obstacles)
        : Owner(make, name, path, obstacles) {}
};

struct CostToGo : detail::Owner<PathsumCostToGo, pathsum_cost_to_go_free> {
    CostToGo(const std::string& name, const DistanceField& field, double x, double y, double radius,
             double berth = 0.3)
        : Owner(pathsum_cost_to_go_new, name.c_str(), field.get(), x, y, radius, berth) {}

    bool is_reachable_from(double x, double y) const {
        bool answer;
        check(pathsum_cost_to_go_is_reachable_from(get(), x, y, &answer));
        return answer;
    }

    void send(Controller& controller) const { check(pathsum_cost_to_go_send(get(), controller.get())); }
};

// What a track's file does not say itself.
struct TrackFormat {
    // Such as "_,x,y,speed" in the file's order, or "x=east,y=north" by heading.
    std::optional<std::string> columns = {};
    // Such as "km/h".
    std::optional<std::string> speed_unit = {};
    std::optional<bool> is_closed = {};
};

struct Track : detail::Owner<PathsumTrack, pathsum_track_free> {
    // `points` holds `count` pairs of x and y.
    Track(const std::string& name, const double* points, size_t count, bool is_closed = false,
          const double* widths = nullptr, const double* speeds = nullptr)
        : Owner(pathsum_track_new, name.c_str(), points, widths, speeds, count, is_closed) {}

    static Track load(const std::string& name, const std::string& path, const TrackFormat& format = {}) {
        return Track(name.c_str(), path.c_str(), format);
    }

    PathsumLocation locate(double x, double y, std::optional<double> last = {}) const {
        PathsumLocation location;
        check(pathsum_track_locate(get(), x, y, detail::pointer(last), &location));
        return location;
    }

    void send(Controller& controller) const { check(pathsum_track_send(get(), controller.get())); }

private:
    Track(const char* name, const char* path, const TrackFormat& format)
        : Owner(pathsum_track_load_with, name, path, detail::text(format.columns), detail::text(format.speed_unit),
                detail::pointer(format.is_closed)) {}
};

struct MovingObstacles {
    std::string name;
    size_t capacity;

    void send(Controller& controller, const std::vector<PathsumMover>& movers) const {
        check(pathsum_moving_obstacles_send(name.c_str(), capacity, movers.data(), movers.size(), controller.get()));
    }
};

}  // namespace pathsum
