#pragma once

#include "markova/report/pages.hpp"
#include "report/charts.hpp"

// The pictures that pages are made of.

namespace markova::report {

[[nodiscard]] Markup lattice(const tagger::Explanation& explanation);

/// Some states with their names, of which the most important have a colour each.
struct States {
  States(std::vector<std::string> given_names, std::span<const double> importance);

  [[nodiscard]] std::string_view colour_of(std::size_t state) const;

  std::vector<std::string> names;
  std::vector<std::size_t> coloured;  ///< Ascending.
};

/// The coloured states and the likely moves between them, with a note on the rest.
[[nodiscard]] Markup state_diagram(const States& states,
                                   const std::function<double(std::size_t, std::size_t)>& chance);

/// The first `steps` frames of `details` over their states. `means` is [states][columns], or empty.
[[nodiscard]] Markup signal_plot(const HmmDetails& details, std::size_t steps, const States& states,
                                 const std::vector<std::vector<double>>& means);
inline constexpr std::size_t most_signal_columns = 4;
inline constexpr std::size_t most_signal_slices = 440;

}  // namespace markova::report
