#include "markova/tagger/compare.hpp"

#include <chrono>
#include <filesystem>

#include "base/os.hpp"
#include "markova/tagger/stream.hpp"
#include "store/container.hpp"

namespace markova::tagger {

std::string Rung::json() const {
  return store::Json{{"model", name_of(kind)},
                     {"accuracy", report.accuracy()},
                     {"precision", report.total.precision()},
                     {"recall", report.total.recall()},
                     {"f1", report.total.f1()},
                     {"train_seconds", train_seconds},
                     {"test_seconds", test_seconds},
                     {"bytes", bytes}}
      .dump();
}

std::vector<Rung> compare(const std::string& train, const std::string& test,
                          const corpus::ReadOptions& reading, Trainer::Setup setup,
                          const Options& options, const std::function<void(const Rung&)>& observe) {
  for (const std::string& path : {train, test}) {
    if (path == "-" || std::filesystem::is_other(os::path_of(path)))
      throw Error(path + " can be read only once; save it as a file");
  }
  using Clock = std::chrono::steady_clock;
  const auto seconds = [](Clock::duration span) {
    return std::chrono::duration<double>(span).count();
  };
  std::vector<Rung> rungs;
  for (const Kind kind : kinds) {
    corpus::ReadOptions testing = reading;
    testing.characters |= setup.task == Task::segment;
    corpus::Reader reader(test, testing);
    const auto start = Clock::now();
    setup.kind = kind;
    Trainer trainer(setup);
    trainer.add_file(train, reading, options.threads);
    const Model model = trainer.train(options).model;
    const auto trained = Clock::now();
    eval::Report report = evaluate(Tagger(model), reader, eval::Mode::lenient, options.threads);
    if (report.tokens == 0)
      throw InputError(
          {.file = test, .cause = "there are no tokens to score", .remedy = "give labelled data"});
    rungs.push_back({kind, std::move(report), seconds(trained - start),
                     seconds(Clock::now() - trained), model.bytes().size()});
    // Marginals take time, so the review has a pass of its own.
    reader = corpus::Reader(test, testing);
    std::ignore =
        evaluate(Tagger(model), reader, eval::Mode::lenient, options.threads, &rungs.back().review);
    if (observe) observe(rungs.back());
  }
  return rungs;
}

}  // namespace markova::tagger
