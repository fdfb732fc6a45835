#include "features/attributes.hpp"

namespace markova::features {

void look_up(const text::StringIndex& index, const TokenLists<text::Fingerprint>& keys,
             TokenLists<Id>& ids) {
  copy_into(ids.first, keys.first);
  copy_into(ids.values, keys.values);
  ids.items.resize(keys.items.size());
  index.find_all(keys.items, ids.items.data());
}

}  // namespace markova::features
