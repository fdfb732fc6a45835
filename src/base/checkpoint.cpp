// Each rank writes FILE.next, and renames it once all have written theirs. So whenever the job
// dies, every rank has the newest checkpoint that any has under its proper name.
#include "base/checkpoint.hpp"

#include <cerrno>
#include <filesystem>

#include "base/os.hpp"
#include "markova/base/error.hpp"

namespace markova {
namespace {

std::string own_path(const Resources& resources) {
  const Ranks ranks(resources);
  if (ranks.rank() == 0) return resources.checkpoint;
  return resources.checkpoint + '.' + std::to_string(ranks.rank());
}

std::string next_of(const std::string& path) { return path + ".next"; }

void promote(const std::string& path) {
  std::error_code error;
  std::filesystem::rename(os::path_of(next_of(path)), os::path_of(path), error);
  if (error) throw FileError("write", path, os::number_of(error));
}

void erase(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove(os::path_of(path), ignored);
}

std::FILE* opened(const std::string& path, bool loading) {
  const auto mode = loading ? os::File::Mode::read : os::File::Mode::overwrite;
  return os::File(os::path_of(path), mode).stream(mode);
}

}  // namespace

Archive::Archive(std::string path, bool loading)
    : path_(std::move(path)), loading_(loading), file_(opened(path_, loading), &std::fclose) {
  if (!file_) throw FileError(loading ? "read" : "write", path_, errno);
  if (loading) size_ = std::filesystem::file_size(os::path_of(path_));
}

void Archive::pass_bytes(std::span<std::byte> bytes) {
  const auto move = [&](void* data, std::size_t size) {
    return size == 0 || (loading_ ? std::fread(data, size, 1, file_.get())
                                  : std::fwrite(data, size, 1, file_.get())) == 1;
  };
  const bool whole = move(bytes.data(), bytes.size());
  const std::uint64_t checksum = Digest()(bytes).value();
  std::uint64_t stored = checksum;
  if (whole && move(&stored, sizeof stored) && stored == checksum) return;
  if (!loading_) throw FileError("write", path_, errno);
  refuse();
}

std::size_t Archive::pass_size(std::uint64_t size) {
  pass(size);
  if (loading_ && size > size_) refuse();
  return size;
}

void Archive::refuse() const {
  throw InputError({.file = path_,
                    .cause = "not a checkpoint, or a damaged one",
                    .remedy = "name another file, or delete it to start afresh"});
}

void Archive::flush() {
  if (!os::File::sync(file_.get())) throw FileError("write", path_, errno);
}

struct Checkpoint::Header {
  std::uint64_t identity = 0;
  std::uint64_t serial = 0;
  std::uint64_t states = 0;
};

Checkpoint::Checkpoint(const Resources& resources, const std::function<Digest()>& identity)
    : ranks_(resources), every_(resources.checkpoint_every) {
  ranks_.agree(Digest()(resources.checkpoint.empty()), "whether they have a checkpoint");
  if (resources.checkpoint.empty()) return;
  if (!(resources.checkpoint_every >= 0))
    throw Error("checkpoint_every must be a number of seconds from 0");
  path_ = own_path(resources);
  identity_ = identity()(ranks_.size(), std::string_view(MARKOVA_VERSION)).value();
  Header header = open(path_);
  serial_ = static_cast<std::uint64_t>(ranks_.largest(static_cast<double>(header.serial)));
  if (header.serial < serial_) {
    header = open(next_of(path_));
    if (header.serial != serial_) {
      throw InputError({.file = path_,
                        .cause = "this rank's checkpoint is missing or older than the others'",
                        .remedy = "put it back, or delete them all to start afresh"});
    }
    promote(path_);
  }
  unread_ = header.states;
  const Archive trial(next_of(path_), false);  // A bad path should not wait for the first save.
  erase(next_of(path_));
}

Checkpoint::Header Checkpoint::open(const std::string& path) {
  Header header;
  if (!std::filesystem::exists(os::path_of(path))) return header;
  resumed_ = std::make_unique<Archive>(path, true);
  (*resumed_)(header);
  if (header.identity == identity_) return header;
  throw InputError(
      {.file = path,
       .cause = "the checkpoint is of a run with other data, options, threads, ranks or version",
       .remedy = "run it as before, or delete the file to start afresh"});
}

Checkpoint::Kept Checkpoint::keep(State state) {
  const bool restores = unread_ > 0;
  if (restores) {
    state(*resumed_);
    if (--unread_ == 0) resumed_.reset();
  }
  states_.push_back(std::move(state));
  return {states_, restores};
}

void Checkpoint::offer() {
  if (path_.empty() || !ranks_.any(std::chrono::steady_clock::now() - last_ >= every_)) return;
  Archive archive(next_of(path_), false);
  Header header{identity_, ++serial_, states_.size()};
  archive(header);
  for (const State& state : states_) state(archive);
  archive.flush();
  std::ignore = ranks_.any(true);  // Waits for all.
  promote(path_);
  last_ = std::chrono::steady_clock::now();
}

void Resources::discard_checkpoint() const {
  if (checkpoint.empty()) return;
  std::ignore = Ranks(*this).any(true);  // The rank that saves the model comes last.
  erase(own_path(*this));
}

}  // namespace markova
