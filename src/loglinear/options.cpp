#include "markova/loglinear/options.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <cmath>
#include <limits>

#include "markova/base/error.hpp"
#include "text/word_shape.hpp"

namespace markova::loglinear {
namespace {

using enum Algorithm;
using text::lower_case;
constexpr std::array<std::string_view, 10> algorithm_names = {
    "auto", "sdca", "lbfgs", "l2sgd", "ap", "pa", "arow", "gis", "gd", "mira"};
constexpr double most_count = std::numeric_limits<std::int32_t>::max();

template <class T>
struct Plain {
  using type = T;
};
template <class T>
struct Plain<std::optional<T>> {
  using type = T;
};
template <class Field>
using TypeOf =
    typename Plain<std::remove_cvref_t<decltype(Options{}.*std::declval<Field>())>>::type;

template <class T>
[[noreturn]] void refuse(const Option& option, std::string_view text) {
  std::string range = "true or false";
  if constexpr (std::is_same_v<T, std::string>) {
    range = fmt::format("one of {}", fmt::join(option.choices, ", "));
  } else if constexpr (!std::is_same_v<T, bool>) {
    range = fmt::format("a {}number {} {}", std::is_integral_v<T> ? "whole " : "",
                        option.above_least ? "above" : "from", option.least);
    range += fmt::format(" {} {}", option.above_least ? "and up to" : "to", option.most);
  }
  throw Error(fmt::format("{} must be {}, not '{}'", option.name, range, text));
}

template <class T>
T parse(const Option& option, std::string_view text) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (std::ranges::count(option.choices, text) > 0) return T(text);
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::string word = lower_case(text);
    if (word == "true" || word == "1") return true;
    if (word == "false" || word == "0") return false;
  } else {
    double number = 0;
    const char* end = text.data() + text.size();
    const auto read = fast_float::from_chars(text.data(), end, number);
    if (read.ec == std::errc{} && read.ptr == end && number <= option.most &&
        (option.above_least ? number > option.least : number >= option.least) &&
        (std::is_floating_point_v<T> || number == std::floor(number))) {
      return static_cast<T>(number);
    }
  }
  refuse<T>(option, text);
}

const Option* first_foreign(const Options& options, Algorithm algorithm) {
  for (const Option& option : option_table()) {
    if (!option.belongs_to(algorithm) && option.get(options) != option.get({})) return &option;
  }
  return nullptr;
}

}  // namespace

std::string_view name_of(Algorithm algorithm) {
  return algorithm_names.at(static_cast<std::size_t>(algorithm));
}

Algorithm algorithm_named(std::string_view name) {
  const std::string word = lower_case(name);
  if (word == "averaged-perceptron") return ap;
  if (word == "passive-aggressive") return pa;
  if (word == "iterative-scaling") return gis;
  if (word == "gradient-descent") return gd;
  const auto* found = std::ranges::find(algorithm_names, word);
  if (found == algorithm_names.end()) {
    throw Error(fmt::format("algorithm must be one of {}, not '{}'",
                            fmt::join(algorithm_names, ", "), name));
  }
  return static_cast<Algorithm>(found - algorithm_names.begin());
}

std::span<const Option> option_table() {
  using O = Options;
  const auto count = [](Option option, double least, double most = most_count) {
    option.least = least;
    option.most = most;
    return option;
  };
  const auto above = [](Option option, double least) {
    option.least = least;
    option.above_least = true;
    return option;
  };
  static const std::vector<Option> table = {
      {"c1", &O::c1, "L1 penalty: the factor of the sum of |weight|", {sdca, lbfgs, gd}},
      {"c2",
       &O::c2,
       "L2 penalty: the factor of the sum of weight^2",
       {sdca, lbfgs, l2sgd, gis, gd}},
      count({"max_iterations", &O::max_iterations,
             "The most iterations, or passes over the data (default: by the algorithm)"},
            0),
      {"min_count", &O::min_count, "Keep the features that occur at least this often"},
      {"all_possible_states", &O::all_possible_states, "Pair every attribute with every label"},
      count({"all_states_from", &O::all_states_from,
             "Pair the attributes that occur this often with every label; 0 pairs none"},
            0),
      count({"dense_from", &O::dense_from,
             "As CRF++'s -f: pair the attributes that occur this often with every label or move, "
             "and drop the others"},
            0),
      {"all_possible_transitions", &O::all_possible_transitions, "Pair every two labels"},
      {"smoothing", &O::smoothing,
       "For naive-bayes and hmm: how much is kept for what was not seen"},
      count({"patience", &O::patience,
             "Keep the weights with the best development score, and stop after this many "
             "iterations without a better one; 0 does neither"},
            0),
      count({"seed", &O::seed, "For the order in which sequences are visited"}, 0, 0xffffffff),
      count({"threads", &O::threads, "How many threads to use; 0 is one per core"}, 0, 1024),
      above({"tolerance",
             &O::tolerance,
             "Stop when the objective is within this share of its minimum",
             {sdca}},
            0),
      count({"num_memories", &O::num_memories, "How many past steps to keep", {lbfgs}}, 1),
      {"epsilon",
       &O::epsilon,
       "Stop when the gradient's norm relative to the weights' or, for ap, pa and arow, the mean "
       "loss is below this (default: by the algorithm)",
       {lbfgs, ap, pa, arow, gis, gd}},
      count({"period",
             &O::period,
             "The iterations over which delta is measured",
             {lbfgs, l2sgd, gis, gd}},
            0),
      {"delta",
       &O::delta,
       "Stop when the objective falls by less than this share (default: by the algorithm)",
       {lbfgs, l2sgd, gis, gd}},
      {.name = "linesearch",
       .field = &O::linesearch,
       .help =
           "MoreThuente or StrongBacktracking, for the strong Wolfe conditions, or Backtracking",
       .algorithms = {lbfgs},
       .choices = {"MoreThuente", "Backtracking", "StrongBacktracking"}},
      count({"max_linesearch", &O::max_linesearch, "The most trials of a line search", {lbfgs}}, 1),
      above({"calibration_eta", &O::calibration_eta, "The first learning rate to try", {l2sgd}}, 0),
      above({"calibration_rate", &O::calibration_rate, "The factor between rates tried", {l2sgd}},
            1),
      count({"calibration_samples", &O::calibration_samples, "Sequences to try a rate on", {l2sgd}},
            1),
      count({"calibration_candidates",
             &O::calibration_candidates,
             "How many useful rates to look for in each direction",
             {l2sgd}},
            1),
      count(
          {"calibration_max_trials", &O::calibration_max_trials, "The most rates to try", {l2sgd}},
          1),
      count({"pa_type", &O::pa_type, "0 has no slack, 1 is PA-I and 2 is PA-II", {pa}}, 0, 2),
      above({"c", &O::c, "Aggressiveness", {pa, mira}}, 0),
      {"error_sensitive", &O::error_sensitive, "Widen the margin with the wrong labels", {pa}},
      {"averaging", &O::averaging, "Average the weights over all visits", {pa}},
      above({"variance", &O::variance, "The first variance of every weight", {arow}}, 0),
      above({"gamma", &O::gamma, "Larger values change the weights less", {arow}}, 0),
      count({"shrinking_size",
             &O::shrinking_size,
             "Skip a sequence once it was right in so many passes in a row",
             {mira}},
            1),
  };
  return table;
}

const Option& option_named(std::string_view name) {
  const auto table = option_table();
  const auto found = std::ranges::find(table, name, &Option::name);
  if (found == table.end()) throw Error(fmt::format("there is no option '{}'", name));
  return *found;
}

bool Option::belongs_to(Algorithm algorithm) const {
  if (algorithm == automatic) return belongs_to(sdca) || belongs_to(lbfgs);
  return algorithms.empty() || std::ranges::count(algorithms, algorithm) > 0;
}

Option::Value Option::get(const Options& options) const {
  return std::visit(
      [&]<class F>(F member) {
        const std::optional<TypeOf<F>> value = options.*member;
        return value ? Value(*value) : Value();
      },
      field);
}

void Option::set(Options& options, std::string_view text) const {
  std::visit([&]<class F>(F member) { options.*member = parse<TypeOf<F>>(*this, text); }, field);
}

Options Options::resolved(Algorithm chosen) const {
  Options full = *this;
  full.algorithm = chosen;
  const bool crawls = chosen == gis || chosen == gd;
  const bool converges = chosen == automatic || chosen == sdca || chosen == lbfgs || crawls;
  full.max_iterations = max_iterations.value_or(crawls            ? 100'000
                                                : converges       ? most_count
                                                : chosen == l2sgd ? 1000
                                                                  : 100);
  full.epsilon = epsilon.value_or(converges ? 1e-5 : 0);
  full.delta = delta.value_or(crawls ? 1e-8 : chosen == l2sgd ? 1e-6 : 1e-5);
  return full;
}

bool Options::suit(Algorithm candidate) const { return !first_foreign(*this, candidate); }

void Options::check() const {
  for (const Option& option : option_table()) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) parse<T>(option, fmt::to_string(value));
        },
        option.get(*this));
  }
  if (const Option* foreign = first_foreign(*this, algorithm)) {
    throw Error(fmt::format("the algorithm {} has no option {}; leave it out, or choose {}",
                            name_of(algorithm), foreign->name, name_of(foreign->algorithms[0])));
  }
  if (c2 == 0 && (algorithm == sdca || algorithm == l2sgd)) {
    throw Error(fmt::format("{} needs c2 above 0; raise it, or choose lbfgs", name_of(algorithm)));
  }
  if (algorithm == automatic && !suit(sdca) && !suit(lbfgs)) {
    throw Error("tolerance is for sdca, and other options given are for lbfgs; keep to one");
  }
  for (const auto& [label, weight] : class_weight) {
    if (weight > 0 && weight <= 1e12) continue;
    throw Error(fmt::format(
        "the class weight of '{}' must be a number above 0 and up to 1e12, not {}", label, weight));
  }
}

}  // namespace markova::loglinear
