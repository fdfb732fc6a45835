#include "store/container.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <bit>
#include <cstring>

#include "markova/base/error.hpp"
#include "markova/base/matrix.hpp"

namespace markova::store {
namespace {

static_assert(std::endian::native == std::endian::little,
              "arrays are used as they lie in the file");

constexpr std::string_view magic = "\x89MARKOVA";

struct Header {
  std::array<char, 8> magic;
  std::uint64_t checksum;  ///< Of all that follows it.
  std::uint32_t version;
  std::uint32_t description_size;
  std::uint64_t file_size;
};

constexpr std::size_t aligned(std::size_t size) { return (size + 63) / 64 * 64; }

std::uint64_t checksum_of(std::string_view file) {
  file.remove_prefix(offsetof(Header, version));
  return XXH3_64bits(file.data(), file.size());
}

}  // namespace

Bytes Packer::pack(Json description) const {
  std::size_t data_size = 0;
  Json& places = description["arrays"] = Json::object();
  for (const auto& [name, array] : arrays_) {
    places[name] = {data_size, array.size()};
    data_size += aligned(array.size());
  }
  const std::string text = description.dump();
  auto file = std::make_shared<Buffer<char>>(aligned(sizeof(Header) + text.size()) + data_size);
  std::size_t end = sizeof(Header);
  const auto put = [&](std::span<const std::byte> part) {
    std::ranges::copy(part, reinterpret_cast<std::byte*>(file->data() + end));
    end += part.size();
    std::fill(file->data() + end, file->data() + aligned(end), 0);
    end = aligned(end);
  };
  put(std::as_bytes(std::span(text)));
  for (const auto& [name, array] : arrays_) put(array);

  const std::string_view view(file->data(), file->size());
  Header header{{}, 0, format_version, static_cast<std::uint32_t>(text.size()), view.size()};
  std::ranges::copy(magic, header.magic.begin());
  std::memcpy(file->data(), &header, sizeof header);
  header.checksum = checksum_of(view);
  std::memcpy(file->data(), &header, sizeof header);
  return {view, file};
}

Container::Container(Bytes bytes, std::string origin)
    : bytes_(std::move(bytes)), origin_(std::move(origin)) {
  const std::string_view file = bytes_.view;
  const auto refuse = [&](std::string cause, std::string remedy) {
    throw InputError({.file = origin_, .cause = std::move(cause), .remedy = std::move(remedy)});
  };
  if (file.empty() || !magic.starts_with(file.substr(0, magic.size()))) {
    refuse(file.empty() ? "not a markova model: it is empty" : "not a markova model",
           "give a file that markova saved");
  }
  Header header{};
  std::memcpy(&header, file.data(), std::min(sizeof header, file.size()));
  if (file.size() >= sizeof header && header.version > format_version) {
    refuse(fmt::format("the model has format version {}, newer than this markova's {}",
                       header.version, format_version),
           "upgrade markova");
  }
  if (file.size() < std::max<std::size_t>(sizeof header, header.file_size)) {
    refuse(fmt::format("the model is truncated: it ends after {} bytes", file.size()),
           "copy it again");
  }
  require(file.size() == header.file_size && header.checksum == checksum_of(file), "checksum");
  const std::size_t data_start = aligned(sizeof header + header.description_size);
  require(data_start <= file.size(), "header");
  data_ = file.substr(data_start);
  constexpr int deepest = 16;  // Copying and printing a description recurse.
  const auto shallow = [&](int depth, Json::parse_event_t, const Json&) {
    require(depth <= deepest, "description");
    return true;
  };
  description_ = Json::parse(file.substr(sizeof header, header.description_size), shallow, false);
  require(description_.contains("arrays"), "description");
  arrays_ = std::move(description_["arrays"]);
  description_.erase("arrays");
}

std::string_view Container::raw_array(const std::string& name) const {
  require(has(name), name);
  const Json& place = arrays_[name];
  require(place.is_array() && place.size() == 2 && place[0].is_number_unsigned() &&
              place[1].is_number_unsigned(),
          name);
  const auto [offset, size] = place.get<std::pair<std::size_t, std::size_t>>();
  require(offset == aligned(offset) && offset <= data_.size() && size <= data_.size() - offset,
          name);
  return data_.substr(offset, size);
}

std::string Container::kind() const {
  require(description_.contains("kind") && description_["kind"].is_string(), "description");
  return description_["kind"];
}

void Container::require_kind(std::string_view wanted) const {
  if (kind() == wanted) return;
  throw InputError({.file = origin_,
                    .cause = fmt::format("the model is of the kind {:?}, and here a {} is needed",
                                         kind(), wanted),
                    .remedy = "use it with the command that made it, or upgrade markova"});
}

void Container::require(bool sound, std::string_view part) const {
  if (sound) return;
  throw InputError({.file = origin_,
                    .cause = fmt::format("the model is damaged (bad {})", part),
                    .remedy = "copy it again, or train it again"});
}

}  // namespace markova::store
