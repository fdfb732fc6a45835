#include <chrono>

#include "markova/report/pages.hpp"
#include "sequences.hpp"

namespace markova::python {
namespace {

using Setup = tagger::Trainer::Setup;
using tagger::Options;

nb::object object_of(const loglinear::Option::Value& value) {
  return std::visit(
      []<class T>(const T& held) -> nb::object {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nb::none();
        } else {
          return nb::cast(held);
        }
      },
      value);
}

void bind_options(nb::module_& module) {
  using loglinear::option_named;
  nb::class_<Options>(module, "Options")
      .def(
          "__init__",
          [](Options* self, std::string_view algorithm, std::string_view task) {
            new (self) Options(
                options_for(tagger::task_named(task), loglinear::algorithm_named(algorithm)));
          },
          "algorithm"_a, "task"_a = "")
      .def_prop_ro("algorithm", [](const Options& self) { return name_of(self.algorithm); })
      .def_rw("class_weight", &Options::class_weight)
      .def("copy", [](const Options& self) { return self; })
      .def("names",
           [](const Options& self) {
             std::vector<std::string_view> names;
             for (const auto& option : loglinear::option_table()) {
               if (option.belongs_to(self.algorithm)) names.push_back(option.name);
             }
             return names;
           })
      .def("get",
           [](const Options& self, std::string_view name) {
             return object_of(option_named(name).get(self.resolved(self.algorithm)));
           })
      .def(
          "set",
          [](Options& self, std::string_view name, nb::handle value) {
            option_named(name).set(self, nb::str(value).c_str());
          },
          "name"_a, "value"_a.none())
      .def("check", &Options::check)
      .def_static("help", [](std::string_view name) { return option_named(name).help; });
}

nb::dict dict_of(const tagger::Progress& progress, double seconds) {
  const optim::Iteration& now = progress.iteration;
  nb::dict info;
  info["algorithm"] = progress.algorithm;
  info["features"] = progress.features;
  info["iteration"] = now.number;
  info["objective"] = now.objective;
  info["done"] = now.done;
  info["seconds"] = seconds;
  info["weight_norm"] = now.weight_norm;
  info["active_features"] = now.active;
  info["gradient_norm"] = now.gradient_norm;
  info["gap"] = now.gap;
  info["trials"] = now.trials;
  info["step"] = now.step;
  info["development"] =
      progress.development ? std::optional(progress.development->json()) : std::nullopt;
  info["line"] = progress.line(seconds);
  return info;
}

/// An mpi4py communicator, called through Python so that the extension needs no MPI.
class Communicator : public Team {
 public:
  explicit Communicator(nb::object comm)
      : comm_(std::move(comm)),
        rank_(nb::cast<std::size_t>(comm_.attr("Get_rank")())),
        size_(nb::cast<std::size_t>(comm_.attr("Get_size")())) {}
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override {
    const nb::gil_scoped_acquire acquire;
    comm_.reset();
  }

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  void sum(std::span<float> values) const override { sum(std::as_writable_bytes(values), "f"); }
  void sum(std::span<double> values) const override { sum(std::as_writable_bytes(values), "d"); }
  void broadcast(std::span<std::byte> bytes, std::size_t root) const override {
    const nb::gil_scoped_acquire acquire;
    comm_.attr("Bcast")(view_of(bytes), root);
  }

 private:
  static nb::object view_of(std::span<std::byte> bytes) {
    return nb::steal(PyMemoryView_FromMemory(reinterpret_cast<char*>(bytes.data()),
                                             std::ssize(bytes), PyBUF_WRITE));
  }
  void sum(std::span<std::byte> bytes, const char* type) const {
    const nb::gil_scoped_acquire acquire;
    comm_.attr("Allreduce")(nb::module_::import_("mpi4py.MPI").attr("IN_PLACE"),
                            view_of(bytes).attr("cast")(type));
  }

  nb::object comm_;
  std::size_t rank_, size_;
};

void bind_resources(nb::module_& module) {
  nb::class_<Resources>(module, "Resources")
      .def(
          "__init__",
          [](Resources* self, const nb::object& comm, std::optional<std::string_view> memory,
             std::string checkpoint, std::optional<double> every) {
            new (self) Resources{comm.is_none() ? nullptr : std::make_shared<Communicator>(comm),
                                 memory ? bytes_named(*memory) : 0, std::move(checkpoint),
                                 every.value_or(Resources().checkpoint_every)};
          },
          "comm"_a.none(), "memory"_a.none(), "checkpoint"_a, "every"_a.none())
      .def("discard_checkpoint", &Resources::discard_checkpoint);
}

class Trainer {
 public:
  explicit Trainer(const Setup& setup) : trainer_(setup), converter_(items_for(setup)) {}

  void add(nb::handle sequences, nb::handle labels, nb::handle weights, int group) {
    const Turn turn(busy_);
    converter_.count_from_zero();
    Together all({{"X", sequences}, {"y", labels}, {"sample_weight", weights}});
    for (bool more = true; more; stop_on_ctrl_c()) {
      converter_.start(batch_);
      while (!is_full(batch_) && (more = all.next())) {
        converter_.add(all[0], all[1], all[2].is_none() ? 1 : nb::cast<double>(nb::float_(all[2])));
      }
      without_gil([&] { trainer_.add(batch_, group); });
    }
  }

  nb::tuple train(const Options& options, std::optional<int> holdout, const nb::callable& observe) {
    const Turn turn(busy_);
    const auto start = std::chrono::steady_clock::now();
    const auto seconds = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    const auto watch = [&](const tagger::Progress& progress) {
      const nb::gil_scoped_acquire acquire;
      stop_on_ctrl_c();
      return nb::cast<bool>(observe(dict_of(progress, seconds())));
    };
    tagger::Trained trained = without_gil([&] { return trainer_.train(options, holdout, watch); });
    return nb::make_tuple(trained.model, trained.line(seconds()));
  }

 private:
  /// The GIL is released during work, so it does not keep a second thread out.
  struct Turn {
    explicit Turn(bool& flag) : busy(flag) {
      if (std::exchange(busy, true)) throw Error("the trainer is in use; give each thread its own");
    }
    ~Turn() { busy = false; }
    bool& busy;
  };

  static Items items_for(const Setup& setup) {
    if (setup.init) return setup.init->columns() > 0 ? Items::tokens : Items::attributes;
    if (setup.templates || setup.task != tagger::Task::none) return Items::tokens;
    return setup.kind && is_generative(*setup.kind) ? Items::either : Items::attributes;
  }

  tagger::Trainer trainer_;
  Converter converter_;
  corpus::Batch batch_;
  bool busy_ = false;
};

}  // namespace

void bind_training(nb::module_& module) {
  bind_options(module);
  bind_resources(module);
  nb::class_<Setup>(module, "Setup")
      .def(
          "__init__",
          [](Setup* self, std::string_view kind, std::string_view task) {
            new (self) Setup{.kind = tagger::kind_named(kind), .task = tagger::task_named(task)};
          },
          "kind"_a = "crf", "task"_a = "")
      .def("set_templates",
           [](Setup& self, const nb::bytes& text, std::string name, std::string folder) {
             self.templates.emplace(text.c_str(), text.size());
             self.templates_name = std::move(name);
             self.folder = std::move(folder);
           })
      .def_rw("word_lists", &Setup::word_lists)
      .def_rw("constraints", &Setup::constraints)
      .def_rw("resources", &Setup::resources)
      .def_rw("init", &Setup::init);
  nb::class_<Trainer>(module, "Trainer")
      .def(nb::init<const Setup&>())
      .def("add", &Trainer::add, "sequences"_a.none(), "labels"_a, "weights"_a.none(), "group"_a)
      .def("train", &Trainer::train, "options"_a, "holdout"_a.none(), "observe"_a);
  module.def("compare", [](const std::string& train, const std::string& test,
                           const corpus::ReadOptions& reading, const Setup& setup,
                           const Options& options) {
    std::vector<std::string> rows;
    const auto collect = [&](const tagger::Rung& rung) {
      const nb::gil_scoped_acquire acquire;
      stop_on_ctrl_c();
      rows.push_back(rung.json());
    };
    const auto rungs =
        without_gil([&] { return tagger::compare(train, test, reading, setup, options, collect); });
    return std::pair(rows, report::comparison_page(rungs));
  });
}

}  // namespace markova::python
