// The program as a whole, for --help, man and bash.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "qk/options/describe.hpp"
#include "qk/support/build_info.hpp"

namespace qkspec::cli {
namespace {

constexpr const char* kManHead = R"(.SH NAME
qkspec \- test the paper "Fingerprint, Not Blueprint" on a CPU
.SH SYNOPSIS
.B qkspec
.I command
.RI [ options ]
.SH DESCRIPTION
An attention head scores a pair of tokens with one matrix, the product of its query and key weights.
The paper (arXiv 2607.06621) says that the way a transformer encodes positions shows in that
matrix's eigenvalues.
.B qkspec
gives each of the paper's claims a verdict, and measures your own models in the same way.
.PP
Tables are CSV, and go to standard output unless \fB\-o\fR names a file.
Progress goes to standard error.
A long command with \fB\-o\fR resumes when it is run again.
)";

constexpr const char* kManTail = R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
An outcome differs from the expected one.
.TP
.B 2
Bad input or usage.
.TP
.B 3
Something that was asked for could not be done: evidence that \fB\-\-evidence\fR named is missing,
a verdict that \fB\-\-strict\fR requires did not run, or \fBmeasure\fR could not get a model or text.
.SH ENVIRONMENT
.TP
.B QKSPEC_AUTHOR_TABLES
A folder that holds the tables that the paper's author published.
.TP
.B QKSPEC_AUTHOR_URL
A mirror to download those tables from.
.TP
.B QKSPEC_DATA
A folder to read in place of the measurements and expected outcomes that come with qkspec.
.TP
.BR HF_TOKEN ", " HF_HOME ", " HF_HUB_CACHE ", " HF_ENDPOINT
The token, cache and address of the model hub, as for Hugging Face's own clients.
.TP
.BR HF_HUB_ETAG_TIMEOUT ", " HF_HUB_DOWNLOAD_TIMEOUT
How many seconds to wait for the hub's first answer, and during a download.
.TP
.B HF_HUB_OFFLINE
If 1, the network is never used.
.SH FILES
.TP
.I ~/.cache/huggingface/hub
Downloaded models.
.TP
.I ~/.cache/qkspec/author\-tables
The author's tables.
.SH SEE ALSO
The full manual is in
.I share/doc/qkspec
under the installation prefix.
)";

}  // namespace

std::vector<Command> all_commands() {
  return {reproduce_command(),
          measure_command(),
          check_command(),
          scan_command(),
          ablate_command(),
          train_command(),
          compare_command(),
          eig_command(),
          stats_command(),
          report_command(),
          {"qkspec manual",
           "Print the man page.",
           "",
           0,
           0,
           {},
           {"| man -l -"},
           [](const Arguments&) {
             print(fmt::format(".TH QKSPEC 1 \"\" \"qkspec {}\"\n.ad l\n.nh\n{}{}{}", version(),
                               kManHead, man_sections(all_commands()), kManTail));
             return 0;
           }},
          {"qkspec completion",
           "Print a script that lets bash complete qkspec's commands and options.",
           "",
           0,
           0,
           {},
           {">> ~/.bash_completion"},
           [](const Arguments&) {
             print(bash_completion(all_commands()));
             return 0;
           }}};
}

std::string overview() {
  std::string text =
      "Usage: qkspec COMMAND [options]\n\n"
      "Tests the paper \"Fingerprint, Not Blueprint\" (arXiv 2607.06621) on a CPU, and measures\n"
      "the attention heads of your own models in the same way.\n\n"
      "Commands:\n";
  for (const Command& command : all_commands())
    text += fmt::format("  {:<17} {}\n", command.name,
                        command.summary.substr(0, command.summary.find('\n')));
  return text +
         "\n"
         "Examples:\n"
         "  qkspec reproduce\n"
         "  qkspec check EleutherAI/pythia-70m\n"
         "  qkspec scan EleutherAI/pythia-160m -o heads.csv\n"
         "  qkspec report heads.csv -o report.html\n\n"
         "qkspec COMMAND --help shows a command's options and examples.\n";
}

}  // namespace qkspec::cli
