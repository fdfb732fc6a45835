#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "markova/tagger/model.hpp"

namespace markova::interop {

/// The arguments of CRF++'s crf_learn, by their long names.
struct LearnArguments {
  std::string templates, data;  ///< Files.
  std::int64_t freq = 1;
  double cost = 1;
  std::string algorithm = "CRF";
  double eta = 1e-4;
  std::int64_t maxiter = 100'000;
  std::int64_t thread = 0;
  std::int64_t shrinking_size = 20;
};

/// Trains on CRF++'s features and objective, and calls `log` with the lines that it would print.
[[nodiscard]] tagger::Model crf_learn(const LearnArguments& arguments,
                                      const corpus::ReadOptions& reading,
                                      const std::function<void(std::string_view)>& log);

}  // namespace markova::interop
