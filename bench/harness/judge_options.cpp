#include "bench/harness/judge_options.hpp"

namespace qkspec::bench {

Settings settings_of(JudgeOptions& o) {
  return {
      {"evidence", "KIND",
       "judge only on the author's tables (author), the author's runs trained again (replay), our own measurements (own) or the paper's printed numbers (printed), and exit 3 if they are missing",
       field::choice(o.evidence, kEvidenceKinds)},
      {"no-record", "", "leave out the measurements that come with qkspec, and judge only yours",
       field::on_switch(o.no_record)},
      {"expected", "FILE",
       "a table of the outcomes that give exit status 0 (default: the one that comes with qkspec)",
       field::text(o.expected)},
      {"author-tables", "DIR",
       "a folder with the author's tables (default: $QKSPEC_AUTHOR_TABLES, or else they are downloaded)",
       field::text(o.author_tables)},
      {"unpinned", "",
       "use a table of the author's even if its checksum differs from that of the published one",
       field::on_switch(o.unpinned)},
      {"own-tables", "DIR",
       "your own tables, which join those that come with qkspec, and replace any of the same model or run",
       field::text(o.own_tables)},
      {"live-tables", "DIR",
       "like --own-tables, for the short runs that make reproduce trains: they give only the step at which induction forms",
       field::text(o.live_tables)}};
}

}  // namespace qkspec::bench
