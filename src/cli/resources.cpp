#include "cli/resources.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <fstream>

#include "base/os.hpp"
#include "base/ranks.hpp"
#include "cli/mpi/world.hpp"
#include "markova/base/error.hpp"

namespace markova::cli {
namespace {

namespace fs = std::filesystem;

bool is_one_of_several_ranks() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}, [](const char* name) {
    const char* size = std::getenv(name);
    return size != nullptr && std::strtol(size, nullptr, 10) > 1;
  });
}

const World& start_mpi() {
  const fs::path folder = os::program_path().parent_path();
  for (const fs::path& place : {folder, folder / "../lib/markova"}) {
    const fs::path path = place / "libmarkova_mpi.so";
    if (!fs::exists(path)) continue;
    void* start =
        os::symbol_in(os::name_of(path), os::Scope::global,  // MPI loads parts of its own.
                      "markova_mpi_world", "install the MPI that markova was built with");
    return *reinterpret_cast<decltype(&markova_mpi_world)>(start)();
  }
  throw Error(
      "this markova was built without MPI; run it without mpirun, or install libopenmpi-dev and "
      "build it again");
}

/// The ranks deal out a file without talking, which works only if each reads the same one.
void check_shared(const std::string& path, const Ranks& ranks) {
  if (path == "-" || (fs::exists(path) && !fs::is_regular_file(path)))
    throw Error("ranks cannot share standard input or a pipe; give a file that all can read");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw FileError("open", path, errno);
  std::string start(1 << 20, 0);
  file.read(start.data(), std::ssize(start));
  ranks.agree(Digest()(start, fs::file_size(path)), "what " + path + " holds");
}

}  // namespace

void ResourceFlags::declare(CLI::App& command, bool with_memory) {
  const std::string group = "Large jobs";
  if (with_memory) {
    command.add_option("--memory", memory_, "The most to use, such as 2G; the data goes to a file")
        ->type_name("SIZE")
        ->group(group);
  }
  auto* file = command
                   .add_option("--checkpoint", resources_.checkpoint,
                               "Where to save progress, and to resume from if it exists")
                   ->type_name("FILE")
                   ->group(group);
  command
      .add_option(
          "--checkpoint-every", resources_.checkpoint_every,
          fmt::format("The least time between saves (default: {})", resources_.checkpoint_every))
      ->type_name("SECONDS")
      ->needs(file)
      ->group(group);
}

void ResourceFlags::run(const std::vector<std::string>& data, const std::string& output,
                        const std::function<void(const Resources&)>& job) const {
  Resources resources = resources_;
  if (!memory_.empty()) resources.memory = bytes_named(memory_);
  const bool saves = !resources.checkpoint.empty();
  if (saves && fs::weakly_canonical(fs::absolute(resources.checkpoint)) ==
                   fs::weakly_canonical(fs::absolute(output))) {
    throw Error("the checkpoint is deleted at the end, so it needs another name than the model");
  }
  if (!is_one_of_several_ranks()) {
    job(resources);
    return resources.discard_checkpoint();
  }
  const World& world = start_mpi();
  resources.team = {&world, [](const Team*) {}};
  const std::string name = fmt::format("markova: rank {} of {}", world.rank(), world.size());
  // mpirun sends SIGTERM to the ranks that outlive another.
  os::on_termination(fmt::format(
      "{}: another rank failed, or the job was stopped; {}\n", name,
      saves ? "run the same command to resume" : "with --checkpoint it could have been resumed"));
  try {
    for (const std::string& path : data) check_shared(path, Ranks(resources));
    job(resources);
    resources.discard_checkpoint();
  } catch (const std::exception& error) {
    const bool is_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    fmt::print(stderr, "{}: {}\n", name, is_memory ? "out of memory" : error.what());
    world.abort();
  }
  world.finish();
}

}  // namespace markova::cli
