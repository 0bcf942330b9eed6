// Finds the author's files: in the folder that the user names, else in the cache, else at a pinned
// commit of the paper's repository. The denser run, m22/m22_free_seed0_evals.jsonl, was published
// in a later commit, under results/h2/runs, so it is looked for there too beside a clone's
// results/cache. The author has a second seed of that run, which we could not obtain.
#include "bench/evidence/author.hpp"

#include <algorithm>

#include "bench/evidence/paper.hpp"
#include "qk/hub/download.hpp"
#include "qk/support/build_info.hpp"
#include "qk/support/digest.hpp"
#include "qk/table/csv.hpp"

namespace qkspec::bench {
namespace {

std::string address_of(const std::string& name) {
  if (const auto mirror = environment("QKSPEC_AUTHOR_URL")) return *mirror + "/" + name;
  return fmt::format(
      "https://raw.githubusercontent.com/HengyuLi-Ozaki-lab/qk-spectral-fingerprint/{}/{}",
      name == kDenserRunFile ? "cd01d4a9a1eeb098e51fd5678caf6bbb16aee1c6/results/h2/runs"
                             : "1d812973c82918845b3cd647a8e2e6538970ac56/results/cache",
      name);
}

}  // namespace

AuthorFiles::AuthorFiles(std::optional<Path> folder, bool allow_unpinned)
    : folder_(std::move(folder)), allow_unpinned_(allow_unpinned) {
  const Table pins = read_csv(data_folder() / "author-tables.csv");
  for (std::size_t row = 0; row < pins.rows(); ++row)
    pins_[pins.text("name", row)] = pins.text("sha256", row);
  if (!folder_) return;
  if (!std::filesystem::is_directory(*folder_)) {
    fail(
        "{}: is not a folder; "
        "give --author-tables or QKSPEC_AUTHOR_TABLES the folder with the author's .parquet files",
        folder_->string());
  }
  const auto is_there = [&](const auto& pin) {
    return std::filesystem::exists(*folder_ / pin.first);
  };
  if (std::ranges::none_of(pins_, is_there)) {
    fail(
        "{}: holds none of the author's tables; "
        "give --author-tables or QKSPEC_AUTHOR_TABLES the results/cache folder of the paper's repository",
        folder_->string());
  }
}

Path AuthorFiles::find_in_folder(const Path& folder, const std::string& name) {
  if (std::filesystem::exists(folder / name)) return folder / name;
  if (name != kDenserRunFile)
    throw AuthorsTableMissing(
        "The author's tables are not all in the named folder; "
        "give --author-tables the whole results/cache folder of the paper's repository.");
  Path in_repository = folder / "../h2/runs" / name;
  if (std::filesystem::exists(in_repository)) return in_repository;
  throw AuthorsTableMissing(
      "The author's denser run is not in the named folder; "
      "copy the folder results/h2/runs/m22 of the paper's repository into it.");
}

Path AuthorFiles::fetch(const std::string& name) const {
  const Path cache = hub::user_cache() / "qkspec" / "author-tables";
  if (std::filesystem::exists(cache / name)) return cache / name;
  try {
    if (unreachable_.empty()) {  // one failure is enough to give up on
      hub::download({address_of(name), "", pins_.at(name), name, cache / name, cache / ".lock"});
      return cache / name;
    }
  } catch (const std::runtime_error& error) {
    // A mirror without the denser run may answer for it with any page, and must still be usable.
    if (name == kDenserRunFile)
      throw AuthorsTableMissing(fmt::format(
          "The author's denser run is out of reach ({}); go online, or add {} to your mirror.",
          error.what(), name));
    if (dynamic_cast<const hub::Unavailable*>(&error) == nullptr) throw;
    unreachable_ = error.what();
  }
  throw AuthorsTableMissing(fmt::format(
      "The author's tables are out of reach ({}); "
      "go online, or set QKSPEC_AUTHOR_TABLES to the results/cache folder of the paper's repository.",
      unreachable_));
}

AuthorFiles::Content AuthorFiles::read(const std::string& name) const {
  if (!pins_.contains(name)) throw AuthorsTableMissing("The author has published no " + name + '.');
  const Path path = folder_ ? find_in_folder(*folder_, name) : fetch(name);
  Content content{path.string(), read_file(path), {name, "", Origin::Author}};
  content.file.sha256 = sha256(content.bytes);
  content.file.pinned = content.file.sha256 == pins_.at(name);
  if (!content.file.pinned && !allow_unpinned_) {
    fail(
        "{}: is cut off or altered, since its SHA-256 digest differs from its pin; "
        "{}, or pass --unpinned to judge it anyway",
        content.path, folder_ ? "copy it again" : "delete it to download it again");
  }
  return content;
}

}  // namespace qkspec::bench
