// A layer's place in the model file (docs/torch.md).
#include "markova/chain/layer.hpp"
#include "store/container.hpp"

namespace markova::chain {

store::Bytes SavedLayer::bytes() const {
  std::ignore = layer();  // What cannot decode is not written.
  store::Packer packer;
  packer.add("table", table);
  return packer.pack(
      {{"kind", "crf-layer"}, {"labels", labels}, {"names", names}, {"batch_first", batch_first}});
}

SavedLayer SavedLayer::from(store::Bytes bytes, std::string origin) {
  const store::Container file(std::move(bytes), std::move(origin));
  file.require_kind("crf-layer");
  SavedLayer saved{.table = file.copy_of<float>("table")};
  try {
    file.description().at("labels").get_to(saved.labels);
    file.description().at("names").get_to(saved.names);
    file.description().at("batch_first").get_to(saved.batch_first);
  } catch (const store::Json::exception&) {
    file.require(false, "description");
  }
  file.require(saved.labels <= max_labels &&
                   saved.table.size() == (saved.labels + 2) * saved.labels &&
                   (saved.names.empty() || saved.names.size() == saved.labels),
               "labels");
  return saved;
}

}  // namespace markova::chain
