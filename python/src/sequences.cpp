#include "sequences.hpp"

#include <fmt/format.h>

#include <cstring>

namespace markova::python {
namespace {

// No label holds a NUL, so it can join those of a set.
constexpr corpus::PartialLabels partial_labels{'\0', std::string_view("\0", 1)};

bool is_text(nb::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

std::string_view text_of(nb::handle text) {
  if (PyBytes_Check(text.ptr()))
    return {PyBytes_AS_STRING(text.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(text.ptr()))};
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

bool is_iterable(nb::handle object) {
  return Py_TYPE(object.ptr())->tp_iter != nullptr || PySequence_Check(object.ptr()) != 0;
}

bool is_mapping(nb::handle object) {
  if (PyDict_Check(object.ptr())) return true;
  return !PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr()) &&
         PyMapping_Check(object.ptr()) != 0 && nb::hasattr(object, "keys");
}

std::optional<std::size_t> length_of(nb::handle object) {
  const Py_ssize_t length = PyObject_Length(object.ptr());
  if (length >= 0) return length;
  PyErr_Clear();
  return std::nullopt;
}

}  // namespace

void Converter::start(corpus::Batch& batch) {
  batch.clear();
  batch.partial = partial_labels;
  batch.columns = columns_.value_or(0);
  batch.sequences_before = sequences_;
  batch_ = &batch;
}

void Converter::add(nb::handle sequence, nb::handle labels, double weight) {
  prefix_.clear();
  depth_ = 0;
  if (is_text(sequence) || PyDict_Check(sequence.ptr()) || !is_iterable(sequence)) {
    refuse("the sequence", sequence,
           items_ == Items::attributes ? "give a list of sequences, each a list with the features "
                                         "of every token: [[{'word': 'cat'}, {'word': 'dog'}]]"
                                       : "give a list of sequences, each a list of tokens: "
                                         "[['cat', 'dog']], or [list(text)] for characters");
  }
  const std::size_t first = batch_->tokens();
  if (items_ != Items::tokens && !PyList_Check(sequence.ptr()) && nb::hasattr(sequence, "tocsr")) {
    add_sparse_rows(sequence.attr("tocsr")());
  } else {
    for (const nb::handle item : sequence) {
      if (items_ == Items::either) items_ = is_text(item) ? Items::tokens : Items::attributes;
      items_ == Items::tokens ? add_token(item) : add_attributes(item);
      batch_->end_token();
    }
  }
  if (labels.is_none()) {
    while (all_labelled && batch_->labels.size() < batch_->tokens()) add_label(labels);
  } else {
    if (!is_iterable(labels))
      refuse("the sequence's labels", labels, "give a list of them for each sequence");
    for (const nb::handle label : labels) add_label(label);
    if (batch_->labels.size() != batch_->tokens()) {
      throw Error(fmt::format("sequence {} has {} tokens and {} labels", sequences_,
                              batch_->tokens() - first, batch_->labels.size() - first));
    }
  }
  batch_->end_sequence(weight);
  ++sequences_;
}

void Converter::add_token(nb::handle item) {
  constexpr const char* remedy =
      "with templates, give a string or a row of strings, which may end with a dict of features";
  std::size_t columns = 0;
  if (is_text(item)) {
    batch_->add_cell(text_of(item));
    columns = 1;
  } else {
    if (PyDict_Check(item.ptr()) || !is_iterable(item)) refuse("the token", item, remedy);
    for (bool ended = false; const nb::handle cell : item) {
      if (ended || (!is_text(cell) && (columns == 0 || !is_iterable(cell))))
        refuse(fmt::format("column {}", columns), cell, remedy);
      ended = !is_text(cell);
      ended ? add_attributes(cell) : batch_->add_cell(text_of(cell));
      columns += ended ? 0 : 1;
    }
  }
  if (!columns_) columns_ = batch_->columns = columns;
  if (columns != columns_) {
    throw batch_->error_at(batch_->tokens(),
                           fmt::format("expected {} columns, found {}", *columns_, columns),
                           "give every token the same");
  }
}

void Converter::add_attributes(nb::handle item) {
  if (is_mapping(item)) return add_dict(item);
  if (is_text(item) || !is_iterable(item)) {
    refuse("the token", item,
           "give its features as a dict or a list, as in [[{'word': 'cat'}, {'word': 'dog'}]], or "
           "set template= or task= for plain tokens");
  }
  add_members(item);
}

void Converter::add_sparse_rows(nb::handle matrix) {
  const auto list = [&](const char* name) { return matrix.attr(name).attr("tolist")(); };
  const auto first = nb::cast<std::vector<std::size_t>>(list("indptr"));
  const auto indices = nb::cast<std::vector<std::size_t>>(list("indices"));
  const auto values = nb::cast<std::vector<double>>(list("data"));
  for (std::size_t t = 1; t < first.size(); ++t) {
    for (std::size_t k = first[t - 1]; k < first[t]; ++k) add_numbered(indices.at(k), values.at(k));
    batch_->end_token();
  }
}

void Converter::add_dict(nb::handle dict) {
  if (++depth_ > 100)
    throw batch_->error_at(batch_->tokens(), "dicts are nested more than 100 deep", "flatten them");
  const nb::object plain = PyDict_Check(dict.ptr())
                               ? nb::borrow(dict)
                               : nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(dict);
  const std::size_t outer = prefix_.size();
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(plain.ptr(), &at, &key, &value) != 0;) {
    if (!is_text(key)) refuse("a feature's name", key, "give a string");
    prefix_.append(text_of(key)).push_back(':');
    add_value(nb::borrow(value));
    prefix_.resize(outer);
  }
  --depth_;
}

void Converter::add_value(nb::handle value) {
  PyObject* object = value.ptr();
  if (is_text(value)) return add_named(text_of(value), 1);
  if (!PyLong_Check(object) && !PyFloat_Check(object)) {
    if (is_mapping(value)) return add_dict(value);
    if (length_of(value)) return add_members(value);
  }
  const double number = PyBool_Check(object) ? object == Py_True : number_of(value);
  prefix_.pop_back();
  add_named({}, number);
}

void Converter::add_members(nb::handle members) {
  if (!PyList_Check(members.ptr()) && add_vector(members)) return;
  for (std::size_t index = 0; const nb::handle member : members) {
    is_text(member) ? add_named(text_of(member), 1) : add_numbered(index, number_of(member));
    ++index;
  }
}

bool Converter::add_vector(nb::handle vector) {
  Py_buffer view;
  if (PyObject_CheckBuffer(vector.ptr()) == 0) return false;
  if (PyObject_GetBuffer(vector.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&view, PyBuffer_Release);
  const auto add_all = [&](auto number) {
    for (Py_ssize_t i = 0; i < view.shape[0]; ++i) {
      std::memcpy(&number, static_cast<const char*>(view.buf) + i * view.strides[0], sizeof number);
      add_numbered(i, number);
    }
    return true;
  };
  const std::string_view format = view.ndim == 1 ? view.format : "";
  return (format == "f" && add_all(float{})) || (format == "d" && add_all(double{}));
}

void Converter::add_numbered(std::size_t index, double value) {
  const fmt::format_int name(index);
  add_named({name.data(), name.size()}, value);
}

void Converter::add_named(std::string_view last, double value) {
  corpus::Cell cell = batch_->store(prefix_);
  if (!last.empty()) cell.size += batch_->store(last).size;
  batch_->add_stored_cell(cell, value);
  if (exact_values) exact_values->push_back(value);
}

void Converter::add_label(nb::handle label) {
  const auto checked = [&](nb::handle name) {
    if (is_text(name) && text_of(name).find('\0') == std::string_view::npos) return text_of(name);
    const auto error = batch_->error_at(
        batch_->labels.size(), fmt::format("the label is {}", nb::repr(name).c_str()),
        "give a string without NUL, a set of them that is not empty, or None for unknown");
    throw nb::type_error(error.what());
  };
  if (label.is_none()) return batch_->add_label(partial_labels.unknown);
  if (is_text(label) || length_of(label).value_or(0) == 0) return batch_->add_label(checked(label));
  std::string set;
  for (const nb::handle name : label) set.append(checked(name)).push_back(partial_labels.separator);
  set.pop_back();
  batch_->add_label(set);
}

double Converter::number_of(nb::handle value) const {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  refuse(prefix_.empty() ? "a feature"
                         : fmt::format("the value of '{}'", prefix_.substr(0, prefix_.size() - 1)),
         value,
         "give a string, a number, a bool, a dict, or a list or vector of strings or numbers");
}

void Converter::refuse(const std::string& what, nb::handle found, const char* remedy) const {
  const nb::object shown = nb::module_::import_("reprlib").attr("repr")(found);
  const auto cause = fmt::format("{} is {}", what, nb::cast<std::string>(shown));
  PyErr_SetObject(PyExc_TypeError,
                  str_of(batch_->error_at(batch_->tokens(), cause, remedy).what()).ptr());
  throw nb::python_error();
}

Together::Together(std::vector<std::pair<const char*, nb::handle>> iterables) {
  const std::optional<std::size_t> expected = length_of(iterables[0].second);
  for (const auto& [name, iterable] : iterables) {
    const bool absent = iterable.is_none() && !lanes_.empty();
    lanes_.push_back({name, absent ? nb::object() : nb::iter(iterable), nb::none()});
    const auto length = absent ? std::nullopt : length_of(iterable);
    if (expected && length && length != expected) mismatch(lanes_.back(), *expected, *length);
  }
}

bool Together::Lane::advance() {
  item = nb::steal(PyIter_Next(iterator.ptr()));
  if (!item.is_valid() && PyErr_Occurred() != nullptr) throw nb::python_error();
  count += item.is_valid() ? 1 : 0;
  return item.is_valid();
}

bool Together::next() {
  const bool more = lanes_[0].advance();
  for (Lane& lane : std::span(lanes_).subspan(1)) {
    if (!lane.iterator.is_valid() || lane.advance() == more) continue;
    for (Lane& longer = more ? lanes_[0] : lane; longer.advance();) stop_on_ctrl_c();
    mismatch(lane, lanes_[0].count, lane.count);
  }
  return more;
}

void Together::mismatch(const Lane& lane, std::size_t first, std::size_t other) const {
  throw Error(
      fmt::format("{} has {} sequences and {} has {}", lanes_[0].name, first, lane.name, other));
}

}  // namespace markova::python
