#include "bench/report/style.hpp"

#include <sstream>

#include "bench/report/marks.hpp"

namespace qkspec::bench {
namespace {

// Each line that is not part of an @-rule is one rule, with one selector.
constexpr const char* kRules = R"(
{--ink:#1a1a1a;--paper:#fff;--faint:#555;--rule:#ddd;--link:#005a8e;--plain:#eee;--holds:#d4e9f7;--against:#fbd9c0}
{font:16px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:58rem;padding:1rem;overflow-wrap:break-word}
 h1{font-size:1.6rem;line-height:1.25;margin:.2rem 0 .6rem}
 h2{font-size:1.3rem;margin:2.2rem 0 .3rem;padding-top:1rem;border-top:1px solid var(--rule)}
>h2:first-child{margin-top:0;padding-top:0;border:0}
 h3{font-size:1.08rem;margin:1.6rem 0 .2rem}
 h4{font-size:.95rem;margin:.8rem 0 .2rem}
 p{margin:.4rem 0}
 :is(a,summary){color:var(--link)}
 :is(small,figcaption,.missing){color:var(--faint)}
 .answer{font-size:1.1rem;font-weight:600}
 .missing{border-left:3px solid #999;padding-left:.6rem}
 .pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,24rem),1fr));gap:0 1.5rem}
 .pair>*{min-width:0}
 figure{margin:.7rem 0;max-width:440px}
 svg{display:block;width:100%;height:auto}
 figcaption{font-size:.85rem}
 figcaption a{white-space:nowrap}
 :is(.scroll,pre){overflow-x:auto}
 pre{font-size:.85rem;color:inherit;background:none}
 table{border-collapse:collapse;font-size:.875rem;margin:.4rem 0;color:inherit}
 :is(th,td){text-align:left;vertical-align:top;padding:.25rem .7rem .25rem 0;border-bottom:1px solid var(--rule);background:var(--paper)}
 summary{cursor:pointer;margin:.2rem 0}
 .tag{padding:.05rem .4rem;border-radius:.3rem;font-weight:600;white-space:nowrap;background:var(--plain)}
 :is(.reproduced,.consistent,.confirms,.holds){background:var(--holds)}
 :is(.contradicted,.limits,.fails){background:var(--against)}
 .choices{font-size:.85rem;line-height:1.9}
 .choices .tag{font-weight:400}
 .overview{width:100%;margin:1rem 0;font-size:.95rem}
@media(max-width:44rem){
 pre{font-size:.65rem}
 :is(.overview,.overview tbody,.overview tr,.overview td){display:block}
 .overview tr{padding:.5rem 0;border-bottom:1px solid var(--rule)}
 .overview :is(tr:first-child,td:empty){display:none}
 .overview td{border:0;padding:.1rem 0}
 .overview td:first-child{font-weight:600}
 .overview td+td::before{content:attr(data-heading) ": ";color:var(--faint)}
}
)";

}  // namespace

std::string scoped_style() {
  std::string css;
  std::istringstream rules(kRules);
  for (std::string line; std::getline(rules, line);)
    css += (line.empty() || line[0] == '@' || line[0] == '}' ? "" : ".qkspec") + line + '\n';
  return css;
}

std::string page_style() {
  return "body{margin:0}.qkspec{margin:auto}@media screen and (prefers-color-scheme:dark){"
         "html{color-scheme:dark;background:#14171c}"
         ".qkspec{--ink:#e6e6e6;--paper:#14171c;--faint:#aaa;--rule:#383d45;--link:#7cc0f5;"
         "--plain:#30353d;--holds:#17405c;--against:#6b3410}" +
         dark_chart_rules(".qkspec") + '}';
}

}  // namespace qkspec::bench
