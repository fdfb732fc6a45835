#include "markova/catalog/open.hpp"

#include <filesystem>

#include "base/os.hpp"
#include "store/container.hpp"

namespace markova::catalog {

bool is_model(std::string_view bytes) {
  return bytes.starts_with("\x89MARKOVA") || interop::format_of(bytes);
}

std::string kind_of(const store::Bytes& bytes, const std::string& origin) {
  if (interop::format_of(bytes.view)) return "foreign";
  const store::Container file(bytes, origin);
  return file.description().value("task", store::Json()) == "segment" ? "segmenter" : file.kind();
}

bool is_for_words(const std::string& path) {
  const auto status = std::filesystem::status(os::path_of(path));
  if (!is_regular_file(status)) return is_directory(status);
  return kind_of(store::read_file(path), path) == "segmenter";
}

tagger::Model open_tagger(store::Bytes bytes, const Origin& origin) {
  if (const auto format = interop::format_of(bytes.view))
    return read_model(bytes.view, *format, origin);
  return {std::move(bytes), origin.name};
}

tagger::Model open_tagger(const Origin& origin) {
  return open_tagger(store::read_file(origin.name), origin);
}

segment::Models open_segmenter(const Origin& origin, const std::string& others) {
  if (is_directory(os::path_of(origin.name))) return segment::Models::load(origin.name, others);
  store::Bytes bytes = store::read_file(origin.name);
  if (interop::format_of(bytes.view))
    bytes = store::Bytes::copy_of(open_tagger(bytes, origin).bytes());
  return {bytes, origin.name, {.others = others}};
}

}  // namespace markova::catalog
