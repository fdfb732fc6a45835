#pragma once

#include <span>
#include <string>
#include <vector>

#include "markova/mrf/inference.hpp"

// The text files of the UAI inference competitions. A path may be gzipped, or "-".

namespace markova::mrf {

/// A MARKOV or BAYES network.
[[nodiscard]] Field read_network(const std::string& path);
/// The evidence for a network of this shape: one set or, in the older form, one or more.
[[nodiscard]] std::vector<Evidence> read_evidence(const std::string& path, const Shape& shape);
/// A PR, MAR or MAP result: one solution for each set of evidence.
[[nodiscard]] std::vector<Solution> read_result(const std::string& path);

[[nodiscard]] std::string network_text(const Field& field);
[[nodiscard]] std::string evidence_text(const Evidence& evidence);
/// Of one or more answers to one task. A comment line follows for each approximate one.
[[nodiscard]] std::string result_text(std::span<const Answer> answers);

}  // namespace markova::mrf
