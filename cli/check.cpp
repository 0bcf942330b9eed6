#include "bench/report/pages.hpp"
#include "cli/commands.hpp"
#include "qk/scan/scan.hpp"
#include "qk/support/contains.hpp"
#include "qk/support/outputs.hpp"
#include "qk/support/progress.hpp"

namespace qkspec::cli {
namespace {

struct CheckOptions {
  scan::ScanOptions scan{};
  bool json = false;
};

Settings settings_of(CheckOptions& o) {
  Settings settings = settings_of(o.scan);
  std::erase_if(settings, [](const Setting& setting) {
    return !contains(Words{"revision", "sequences", "first-token"}, setting.name);
  });
  named(settings, "sequences").help =
      "how many random sequences to run (default: 4, or 16 if a close call between heads could change the answer)";
  return settings + Settings{{"json", "", "print a line of JSON for each model, in place of words",
                              field::on_switch(o.json)}};
}

int check_models(const Arguments& arguments) {
  const auto options = parsed(arguments, CheckOptions{{.models = arguments.operands,
                                                       .quick = true,
                                                       .settle = !arguments.has("sequences")}});
  const WarningsOnce once;
  const auto output = arguments.output();
  if (output) {
    require_ending(*output, ".html");
    require_writable({*output}, scan::files_of_models(options.scan));
  }
  const scan::Scan found = scan::run_scan(options.scan, std::nullopt);
  print(options.json ? bench::check_json(found.heads) : bench::check_page(found.heads));
  if (!output) return 0;
  write_file(*output, bench::draw_tables({found.heads, found.eigenvalues, found.kernels}).page);
  inform("wrote " + output->string());
  return 0;
}

}  // namespace

Command check_command() {
  return {
      "qkspec check",
      R"(Say whether a model has the paper's fingerprint, and how easily chance would give that.

MODEL is a name on the hub, or a folder. A few random sequences find the five heads that attend
most to the previous token. These are then ranked among the model's heads in two ways:
  rotation  how far their eigenvalues lie from the real axis; the paper predicts most with RoPE
  size      how large their largest eigenvalue is; we found it least with RoPE)",
      "MODEL...",
      1,
      SIZE_MAX,
      listed<CheckOptions>({{"output,o", "REPORT.html", "also save a report with charts here"}}),
      {"EleutherAI/pythia-70m", "openai-community/gpt2 my-model -o report.html"},
      check_models};
}

}  // namespace qkspec::cli
