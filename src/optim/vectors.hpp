#pragma once

#include <array>
#include <cstddef>

namespace markova::optim {

// The passes over memory that optimisers are made of, each fused so that an array is read once.
// Arrays are aligned, and `size` is a multiple of 16.

/// x = (x + factor * add) * scale[i] * rescale, then returns x . probe. `scale` may be null.
double update_and_dot(std::size_t size, float* x, float factor, const float* add,
                      const float* scale, float rescale, const float* probe);

/// descent = -(the subgradient of least norm of smooth + l1 * |x|).
/// Returns |descent|^2, |x|^2, and the number of x that are not zero.
std::array<double, 3> steepest_descent(std::size_t size, const float* x, const float* gradient,
                                       float l1, float* descent);

/// to = from + step * direction. With `orthant_wise`, a coordinate stays put if it would climb and
/// stops at zero if it would cross it. Returns descent . (to - from) and sum |to|.
std::array<double, 2> take_step(std::size_t size, const float* from, float step,
                                const float* direction, const float* descent, bool orthant_wise,
                                float* to);

/// Turns the old point and gradient into their differences s and y from the new ones.
/// Returns s . y and y . (scale * y).
std::array<double, 2> differences(std::size_t size, const float* x, const float* gradient,
                                  const float* scale, float* old_x, float* old_gradient);

double dot(std::size_t size, const float* a, const float* b);

/// With each x moved `threshold` towards zero: sum |x|, |x|^2, and the number that are not zero.
std::array<double, 3> norms(std::size_t size, const float* x, float threshold);

/// x = keep * x + factor * add
void blend(std::size_t size, float* x, float keep, float factor, const float* add);

/// With w = x moved `threshold` towards zero, moves `centre` to w + momentum * (w - `previous`),
/// x by `pull` times as much, and `previous` to w.
void move_centre(std::size_t size, float* x, float threshold, float momentum, float pull,
                 float* centre, float* previous);

/// |w - centre|^2, with w as above.
double squared_distance(std::size_t size, const float* x, float threshold, const float* centre);

}  // namespace markova::optim
