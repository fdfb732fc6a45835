#include "markova/interop/crf_learn.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/os.hpp"
#include "base/threads.hpp"
#include "features/templates.hpp"
#include "markova/tagger/trainer.hpp"
#include "text/word_shape.hpp"

namespace markova::interop {
namespace {

tagger::Options options_of(const LearnArguments& arguments) {
  for (const auto& [flag, value] : {std::pair("-c", arguments.cost), {"-e", arguments.eta}}) {
    if (!(value >= 1e-30 && value <= 1e30))
      throw Error(fmt::format("{} must be a number from 1e-30 to 1e30, not {}", flag, value));
  }
  tagger::Options options{.max_iterations = arguments.maxiter,
                          .dense_from = std::max<std::int64_t>(arguments.freq, 1),
                          .threads = arguments.thread};
  const std::string algorithm = text::lower_case(arguments.algorithm);
  if (algorithm == "crf" || algorithm == "crf-l2") {
    options.c2 = 1 / (2 * arguments.cost);
    // Within eta of the minimum, no later change can reach eta.
    options.tolerance = arguments.eta;
  } else if (algorithm == "crf-l1") {
    options.algorithm = tagger::Algorithm::lbfgs;
    options.c1 = 1 / arguments.cost;
    options.c2 = 0;
    options.delta = 0;
  } else if (algorithm == "mira") {
    options.algorithm = tagger::Algorithm::mira;
    options.c = arguments.cost;
    options.shrinking_size = arguments.shrinking_size;
  } else {
    throw Error(
        fmt::format("-a must be CRF, CRF-L2, CRF-L1 or MIRA, not '{}'", arguments.algorithm));
  }
  options.check();
  return options;
}

tagger::Trainer::Setup setup_of(const std::string& path) {
  const std::string text(store::read_file(path).view);
  const std::string folder = os::folder_of(path);
  if (!features::Templates(text, path, {.folder = folder}).are_plain()) {
    throw InputError({.file = path,
                      .cause = "CRF++'s models hold only U and B templates with %x[row,column]",
                      .remedy = "use markova train, whose --dense-from is -f"});
  }
  return {.templates = text, .templates_name = path};
}

double share_wrong(std::size_t correct, std::size_t all) {
  return static_cast<double>(all - correct) / static_cast<double>(all);
}

}  // namespace

tagger::Model crf_learn(const LearnArguments& arguments, const corpus::ReadOptions& reading,
                        const std::function<void(std::string_view)>& log) {
  const tagger::Options options = options_of(arguments);
  tagger::Trainer trainer(setup_of(arguments.templates));
  // The data is also held out, for the error rates of each iteration.
  constexpr int scored = 1;
  corpus::Reader reader(arguments.data, reading);
  for (corpus::Batch batch; reader.next(batch);) {
    trainer.add(batch);
    trainer.add(batch, scored);
  }

  double last = 0;
  int calm = 0;
  const auto observe = [&](const tagger::Progress& progress) {
    const optim::Iteration& now = progress.iteration;
    if (now.number == 0) {
      log(fmt::format(
          "Number of sentences: {}\nNumber of features:  {}\nNumber of thread(s): {}\n"
          "Freq:                {}\neta:                 {:.5f}\nC:                   {:.5f}\n"
          "shrinking size:      {}\n",
          progress.sequences, progress.features, Threads(options.threads).count(), arguments.freq,
          arguments.eta, arguments.cost, arguments.shrinking_size));
      return true;
    }
    const double change = last > 0 ? std::abs(last - now.objective) / last : 1;
    last = now.objective;
    const eval::Report& scores = progress.development.value();
    log(fmt::format("iter={} terr={:.5f} serr={:.5f} act={} obj={:.5f} diff={:.5f}\n",
                    now.number - 1, share_wrong(scores.correct_tokens, scores.tokens),
                    share_wrong(scores.correct_sequences, scores.sequences), now.active,
                    now.objective, change));
    calm = change < arguments.eta ? calm + 1 : 0;
    return calm < 3 || options.c1 == 0;
  };
  return trainer.train(options, scored, observe).model;
}

}  // namespace markova::interop
