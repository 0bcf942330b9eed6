// The text of our language models: the sources of Go 1.19, which qkspec does not keep.
#pragma once

#include "bench/plan/jobs.hpp"

namespace qkspec::bench {

/// Where the text is kept, in the folder of work.
Path go_text_path(const Path& work);

/// Tells the jobs that train on text where it is, and where the folder with its vocabulary is.
/// Returns whether there is any such job.
bool locate_text(Jobs& jobs, const Path& text, const Path& data);

/// Every regular file *.go under `sources`, joined in the byte order of their paths; but none in a
/// folder vendor or testdata, and none that says that it is generated.
std::string join_go_sources(const Path& sources);

/// Copies the user's own copy of the text to `path`, after checking its digest.
void supply_go_text(const Path& copy, const Path& path);
/// Puts the text at `path`, unless it is there, with Debian's apt-get and dpkg-deb. If they cannot
/// give it, this throws hub::Unavailable, which says what to supply.
void fetch_go_text(const Path& path);

}  // namespace qkspec::bench
