#include "bench/plan/models.hpp"

namespace qkspec::bench {

Labels seven_models() {
  Labels labels;
  for (const PlannedModel& model : kModels) {
    if (model.in(ModelSet::Paper)) labels.emplace_back(model.label);
  }
  return labels;
}

Labels rope_models() {
  Labels labels = seven_models();
  std::erase_if(labels,
                [](auto& label) { return find_model(label)->positions != Positions::Rope; });
  return labels;
}

std::string label_of(const std::string& hub_name) {
  for (const PlannedModel& model : kModels) {
    if (hub_name == model.hub_name && *model.label != '\0') return model.label;
  }
  return hub_name;
}

const PlannedModel* find_model(const std::string& label) {
  for (const PlannedModel& model : kModels) {
    if (label_of(model.hub_name) == label) return &model;
  }
  return nullptr;
}

}  // namespace qkspec::bench
