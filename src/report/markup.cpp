#include "report/markup.hpp"

#include <algorithm>

#include "markova/report/pages.hpp"

namespace markova::report {
namespace {

constexpr const char* style = R"(<style>
.markova{{font:14px/1.45 system-ui,sans-serif;color:#1f2933;background:#fff;max-width:1040px;
margin:auto;padding:8px 20px 20px;text-align:left}}
.markova h1{{font-size:22px;margin:12px 0}}
.markova h2{{font-size:17px;margin:26px 0 4px;padding-top:12px;border-top:1px solid #dde2e7}}
.markova h3{{font-size:14px;margin:14px 0 4px}}
.markova p{{margin:4px 0 10px;color:#52606d}}
.markova .omitted{{color:#8a5a00}}
.markova svg{{max-width:100%;height:auto}}
.markova table{{border-collapse:collapse;font:inherit;color:inherit;margin:0 0 8px;table-layout:auto}}
.markova table tr,.markova table tbody tr:nth-child(n){{background:none}}
.markova table th,.markova table td{{padding:2px 14px 2px 0;text-align:left;vertical-align:baseline}}
.markova table th{{color:#52606d;font-weight:600;border-bottom:1px solid #dde2e7}}
.markova table .n{{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}}
.markova .bar{{display:inline-block;width:70px;height:9px;margin-left:7px;background:#f0f3f6}}
.markova .bar span{{display:block;height:9px}}
.markova .row{{display:flex;flex-wrap:wrap;gap:6px 32px;align-items:flex-start}}
.markova .grid{{display:grid;grid-template-columns:repeat(auto-fill,minmax(440px,1fr));gap:0 24px}}
.markova .figure b{{display:block;font-size:22px}}
.markova small,.markova .figure span{{color:#616e7c}}
.markova code{{font:12px ui-monospace,monospace;color:inherit;background:none;overflow-wrap:anywhere}}
.markova summary{{cursor:pointer;padding:2px 0;display:list-item}}
.markova details table{{margin-left:18px}}
.markova .word{{display:inline-block;vertical-align:top;text-align:center;margin:1px;padding:1px 3px}}
.markova .word small{{display:block;font-size:11px}}
.markova .marked{{background:#fdeee0;border-radius:4px}}
.markova .word .wrong{{color:#b42318;text-decoration:line-through}}
</style>)";

constexpr std::string_view doctype = "<!DOCTYPE html>";

}  // namespace

std::string Markup::safe(std::string_view text) {
  std::string escaped;
  for (const char byte : legible(text, 4000)) {
    const bool special = std::string_view("<>&\"'").find(byte) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{byte}) : std::string(1, byte);
  }
  return escaped;
}

Markup section(std::string_view heading, std::string_view legend) {
  return Markup(legend.empty() ? "\n<h2>{}</h2>" : "\n<h2>{}</h2><p>{}</p>", heading, legend);
}

Markup omission(std::string_view text) {
  return Markup(R"(<p class="omitted">Left out: {}.</p>)", text);
}

Markup headlines(const std::vector<std::pair<std::string, std::string>>& figures) {
  Markup all;
  for (const auto& [name, value] : figures)
    all.add(R"(<div class="figure"><b>{}</b><span>{}</span></div>)", value, name);
  return Markup(R"(<div class="row">{}</div>)", all);
}

Markup table(const std::vector<std::string>& headings, const Markup& rows) {
  Markup head;
  for (const std::string_view heading : headings) {
    const bool of_numbers = heading.starts_with('>');
    head.add(of_numbers ? R"(<th class="n">{}</th>)" : "<th>{}</th>",
             heading.substr(of_numbers ? 1 : 0));
  }
  return Markup("<table><tr>{}</tr>{}</table>\n", head, rows);
}

Markup bar_cell(double share, std::string_view text) {
  return Markup(
      R"(<td class="n">{}<span class="bar"><span style="width:{}%;background:{}"></span></span></td>)",
      text, std::isnan(share) ? 0 : 100 * std::min(std::abs(share), 1.0),
      share < 0 ? "#d1603d" : "#2f6fb3");
}

std::string Page::fragment() const {
  // The other classes keep a notebook from reading tokens between dollar signs as formulas.
  const Markup head(R"(<div class="markova tex2jax_ignore mathjax_ignore">{}<h1>{}</h1>)",
                    Markup(style), title);
  return head.text() + body + "</div>";
}

std::string Page::document() const {
  const Markup head(
      R"(<head><meta charset="utf-8"/><meta name="viewport" content="width=device-width"/>)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
      R"(style-src 'unsafe-inline'"/><title>{}</title></head>)",
      title);
  return fmt::format("{}\n<html lang=\"en\">{}\n<body>{}</body></html>\n", doctype, head.text(),
                     fragment());
}

bool is_picture(std::string_view start) {
  return start.starts_with(doctype) || start.starts_with("<svg ");
}

}  // namespace markova::report
