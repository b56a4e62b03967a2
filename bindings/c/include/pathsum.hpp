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
    explicit Error(PathsumResult result) : std::runtime_error(pathsum_last_error()), result(result) {}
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

// Each method is the function of pathsum.h that has its name.
class Controller : public detail::Owner<PathsumController, pathsum_controller_free> {
public:
    explicit Controller(const std::string& path, const std::string& backend = "auto",
                        std::optional<uint64_t> seed = {})
        : Owner(pathsum_controller_load, path.c_str(), backend.c_str(), detail::pointer(seed)) {}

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

    void set_backend(const std::string& backend) {
        check(pathsum_controller_set_backend(get(), backend.c_str()));
    }

    void set_parameter(const std::string& name, const std::vector<double>& values) {
        check(pathsum_controller_set_parameter(get(), name.c_str(), values.data(), values.size()));
    }

    void set_input(const std::string& name, const double* values, size_t rows, size_t width) {
        check(pathsum_controller_set_input(get(), name.c_str(), values, rows, width));
    }

    void set_grid(const std::string& name, const float* values, const std::vector<size_t>& size,
                  std::optional<PathsumPlacement> placement = {}) {
        check(pathsum_controller_set_grid(get(), name.c_str(), values, size.data(), size.size(),
                                          detail::pointer(placement)));
    }

    void set_previous_control(const std::vector<double>& control) {
        check(pathsum_controller_set_previous_control(get(), control.data(), control.size()));
    }

    void reset() { check(pathsum_controller_reset(get())); }
};

struct DistanceField : detail::Owner<PathsumDistanceField, pathsum_distance_field_free> {
    DistanceField(const std::string& name, const PathsumMap& map)
        : Owner(pathsum_distance_field_new, name.c_str(), &map) {}

    void send(Controller& controller) const { check(pathsum_distance_field_send(get(), controller.get())); }
};

struct CostToGo : detail::Owner<PathsumCostToGo, pathsum_cost_to_go_free> {
    CostToGo(const std::string& name, const DistanceField& field, double x, double y, double radius,
             double berth = 0.3)
        : Owner(pathsum_cost_to_go_new, name.c_str(), field.get(), x, y, radius, berth) {}

    void send(Controller& controller) const { check(pathsum_cost_to_go_send(get(), controller.get())); }
};

struct Track : detail::Owner<PathsumTrack, pathsum_track_free> {
    // `points` holds `count` pairs of x and y.
    Track(const std::string& name, const double* points, size_t count, bool is_closed = false,
          const double* widths = nullptr, const double* speeds = nullptr)
        : Owner(pathsum_track_new, name.c_str(), points, widths, speeds, count, is_closed) {}

    double locate(double x, double y, std::optional<double> last = {}) const {
        double progress;
        check(pathsum_track_locate(get(), x, y, detail::pointer(last), &progress));
        return progress;
    }

    void send(Controller& controller) const { check(pathsum_track_send(get(), controller.get())); }
};

}  // namespace pathsum
