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
The paper (arXiv 2607.06621) says that a transformer's positional scheme leaves a fingerprint in
the spectrum of each attention head's query\-key operator.
.B qkspec
gives each of its claims a verdict, and measures your own models in the same way.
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
Evidence that \fB\-\-evidence\fR named is missing.
.SH ENVIRONMENT
.TP
.BR QKSPEC_AUTHOR_TABLES ", " QKSPEC_AUTHOR_URL
A folder that holds the author's tables; a mirror to download them from.
.TP
.B QKSPEC_DATA
A folder to read in place of the installed record.
.TP
.BR HF_TOKEN ", " HF_HOME ", " HF_HUB_CACHE ", " HF_ENDPOINT
The token, cache and address of the model hub, as for Hugging Face's own clients.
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
          scan_command(),
          ablate_command(),
          train_command(),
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
           "Print a script that completes qkspec's words in bash.",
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
      "Tests the paper \"Fingerprint, Not Blueprint\" (arXiv 2607.06621) on a CPU.\n\n"
      "Commands:\n";
  for (const Command& command : all_commands())
    text += fmt::format("  {:<17} {}\n", command.name,
                        command.summary.substr(0, command.summary.find('\n')));
  return text +
         "\n"
         "Examples:\n"
         "  qkspec reproduce\n"
         "  qkspec scan EleutherAI/pythia-160m -o heads.csv\n"
         "  qkspec report heads.csv -o report.html\n\n"
         "qkspec COMMAND --help shows a command's options and examples.\n";
}

}  // namespace qkspec::cli
