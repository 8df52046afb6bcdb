// Changes a model field by field, as most changes of its bytes would only break the encoding.
#include <array>
#include <cmath>
#include <cstring>
#include <onnx/defs/schema.h>
#include <random>

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

class Mutator {
public:
  explicit Mutator(unsigned seed) : random(seed) {}

  void mutate(onnx::ModelProto &model) {
    do {
      places.clear();
      nodes.clear();
      collect(model);
      if (!nodes.empty() && oneIn(4))
        changeNode(*pick(nodes));
      else if (!places.empty())
        change(pick(places));
    } while (oneIn(2));
  }

private:
  struct Place {
    Message *message;
    const Field *field;
    int index;
  };

  size_t below(size_t count) { return random() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <typename List>
  auto pick(const List &list) -> std::decay_t<decltype(*std::begin(list))> {
    return *std::next(std::begin(list), static_cast<ptrdiff_t>(below(std::size(list))));
  }

  int64_t integer() {
    if (!oneIn(4))
      return static_cast<int64_t>(below(oneIn(4) ? 30 : 8)) - 2;
    uint64_t power = uint64_t{1} << pick(std::array{8, 16, 24, 30, 31, 32, 62, 63});
    return static_cast<int64_t>((oneIn(4) ? -power : power) + below(3) - 1);
  }

  float real() {
    constexpr float special[] = {0.5F, 1e-3F, 1e-30F, 1e30F, INFINITY, -INFINITY, NAN};
    return oneIn(2) ? pick(special) : static_cast<float>(integer());
  }

  void collect(Message &message) {
    if (message.GetDescriptor() == onnx::NodeProto::descriptor())
      nodes.push_back(static_cast<onnx::NodeProto *>(&message));
    const auto &access = *message.GetReflection();
    std::vector<const Field *> fields;
    access.ListFields(message, &fields);
    for (const Field *field : fields) {
      int count = field->is_repeated() ? access.FieldSize(message, field) : 1;
      for (int index = 0; index < count; ++index) {
        // Most other changes end in the same few refusals.
        bool isMessage = field->cpp_type() == Field::CPPTYPE_MESSAGE;
        bool isName = field->cpp_type() == Field::CPPTYPE_STRING && field->name() != "raw_data";
        if (!(isMessage || isName) || oneIn(4))
          places.push_back({&message, field, index});
        if (isMessage)
          collect(field->is_repeated() ? *access.MutableRepeatedMessage(&message, field, index)
                                       : *access.MutableMessage(&message, field));
      }
    }
  }

  /// Gives the node another operator, or one more of its operator's attributes.
  void changeNode(onnx::NodeProto &node) {
    static const std::vector<onnx::OpSchema> schemas = onnx::OpSchemaRegistry::get_all_schemas();
    const onnx::OpSchema *schema = onnx::OpSchemaRegistry::Schema(node.op_type());
    if (!schema || schema->attributes().empty() || oneIn(3)) {
      node.set_op_type(pick(schemas).Name());
      node.clear_attribute();
      return;
    }
    const auto &formal = pick(schema->attributes()).second;
    onnx::AttributeProto &attribute = *node.add_attribute() = formal.default_value;
    attribute.set_name(formal.name);
    attribute.set_type(formal.type);
    if (formal.type == onnx::AttributeProto::INT)
      attribute.set_i(integer());
    if (formal.type == onnx::AttributeProto::FLOAT)
      attribute.set_f(real());
    if (formal.type == onnx::AttributeProto::INTS)
      for (size_t count = pick(std::array{1, 2, 2, 3, 4}); count > 0; --count)
        attribute.add_ints(integer());
  }

  static std::string textAt(Place place) {
    auto [message, field, index] = place;
    const auto &access = *message->GetReflection();
    return field->is_repeated() ? access.GetRepeatedString(*message, field, index)
                                : access.GetString(*message, field);
  }

  std::string changedText(Place place) {
    std::string text = textAt(place);
    auto overwrite = [&](auto value) {
      if (text.size() >= sizeof value)
        std::memcpy(&text[below(text.size() / sizeof value) * sizeof value], &value, sizeof value);
      return text;
    };
    if (place.field->name() == "raw_data")
      return oneIn(3) ? overwrite(real()) : overwrite(integer());
    for (int attempt = 0; attempt < 4; ++attempt)
      if (Place other = pick(places); other.field->type() == Field::TYPE_STRING)
        return textAt(other);
    size_t size = text.size();
    text.resize(size + 24);
    text.resize(oneIn(4) ? 0 : LLVMFuzzerMutate(text.data(), size, text.size()));
    return text;
  }

  void change(Place place) {
    auto [message, field, index] = place;
    const auto &access = *message->GetReflection();
    auto set = [&](auto value, auto setOne, auto setAt, auto append) {
      if (!field->is_repeated())
        (access.*setOne)(message, field, value);
      else if (oneIn(8))
        (access.*append)(message, field, value);
      else
        (access.*setAt)(message, field, index, value);
    };
    using Access = google::protobuf::Reflection;
    using SetText = void (Access::*)(Message *, const Field *, std::string) const;
    bool isMessage = field->cpp_type() == Field::CPPTYPE_MESSAGE;
    if (oneIn(isMessage ? 2 : 10)) {
      if (!field->is_repeated())
        return access.ClearField(message, field);
      access.SwapElements(message, field, index, access.FieldSize(*message, field) - 1);
      return access.RemoveLast(message, field);
    }
    switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return set(static_cast<int32_t>(integer()), &Access::SetInt32, &Access::SetRepeatedInt32,
                 &Access::AddInt32);
    case Field::CPPTYPE_INT64:
      return set(integer(), &Access::SetInt64, &Access::SetRepeatedInt64, &Access::AddInt64);
    case Field::CPPTYPE_FLOAT:
      return set(real(), &Access::SetFloat, &Access::SetRepeatedFloat, &Access::AddFloat);
    case Field::CPPTYPE_STRING:
      return set(changedText(place), static_cast<SetText>(&Access::SetString),
                 &Access::SetRepeatedString, &Access::AddString);
    default:
      if (isMessage && field->is_repeated())
        access.AddMessage(message, field)
            ->CopyFrom(access.GetRepeatedMessage(*message, field, index));
    }
  }

  std::mt19937 random;
  std::vector<Place> places;
  std::vector<onnx::NodeProto *> nodes;
};

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed) {
  onnx::ModelProto model;
  if (seed % 8 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, capacity);
  Mutator(seed).mutate(model);
  return model.SerializeToArray(data, static_cast<int>(capacity)) ? model.ByteSizeLong() : size;
}
