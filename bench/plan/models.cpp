#include "bench/plan/models.hpp"

namespace qkspec::bench {

Labels language_models() {
  Labels labels;
  for (const PlannedModel& model : kModels) labels.push_back(label_of(model.hub_name));
  return labels;
}

Labels planned_models() {
  Labels labels = language_models();
  for (const PlannedModel& model : kEncoders) labels.emplace_back(model.hub_name);
  return labels;
}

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

const PlannedModel* find_planned(const std::string& label) {
  for (const PlannedModel& model : kEncoders) {
    if (label == model.hub_name) return &model;
  }
  return find_model(label);
}

}  // namespace qkspec::bench
