// The fixed parts of the page.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cxo::page {

inline constexpr llvm::StringLiteral Head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)";

inline constexpr llvm::StringLiteral Hint =
    "Choose a marked line, in any column, to light up what belongs to it. The arrow keys move the "
    "choice in the source; Enter scrolls to further matches.";

inline constexpr llvm::StringLiteral Style = R"(
:root {
  color-scheme: light dark;
  --paper: #fff; --ink: #1c2128; --faint: #656d76; --bar: #f3f5f7; --rule: #d0d7de;
  --mark: #0b6bcb; --lit: #ffe9a3; --near: #eaf3fc;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #14181d; --ink: #dde3ea; --faint: #939da8; --bar: #1e242b; --rule: #39424d;
    --mark: #62aefc; --lit: #5c4a0c; --near: #1b2b3d;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; height: 100vh; display: flex; flex-direction: column;
  background: var(--paper); color: var(--ink); font: 14px system-ui, sans-serif;
}
header { display: flex; gap: 12px; align-items: baseline; padding: 8px 12px; }
h1, h2 { margin: 0; font-size: 16px; white-space: nowrap; }
h2 { font-size: 14px; }
p, output { margin: 0; color: var(--faint); }
output { margin-left: auto; white-space: nowrap; }
select { font: inherit; min-width: 0; }
main { flex: 1; min-height: 0; display: grid; grid: 100% / repeat(3, minmax(0, 1fr)); }
section { display: flex; flex-direction: column; min-height: 0; border: solid var(--rule); }
section { border-width: 1px 1px 0 0; }
section > header { background: var(--bar); border-bottom: 1px solid var(--rule); height: 40px; }
section > p { padding: 12px; }
section > div { flex: 1; overflow: auto; position: relative; outline-offset: -1px; }
.view {
  padding: 4px 0; width: max-content; min-width: 100%;
  font: 12px/18px ui-monospace, "DejaVu Sans Mono", monospace; tab-size: 4;
}
.view > div { content-visibility: auto; contain-intrinsic-size: auto 1px auto calc(var(--lines) * 18px); }
ol { margin: 0; padding: 0; list-style: none; }
/* The numbers take a whole count of tab stops. */
li { height: 18px; white-space: pre; padding-right: 12px; border-left: 3px solid transparent; }
li::before {
  content: counter(list-item); display: inline-block; width: 6ch; margin-right: 2ch;
  text-align: right; color: var(--faint);
}
li[data-at] { cursor: pointer; border-color: var(--mark); }
li[data-at]:hover { background: var(--near); }
li[data-at].lit { background: var(--lit); }
@media (max-width: 900px) {
  main { grid: repeat(3, minmax(0, 1fr)) / 100%; }
  body > header p { display: none; }
}
)";

inline constexpr llvm::StringLiteral Script = R"(
"use strict";
const panes = [...document.querySelectorAll("section")]
  .filter(section => section.querySelector("select"))
  .map(section => ({
    isSource: section.id === "source",
    choice: section.querySelector("select"),
    count: section.querySelector("output"),
    window: section.querySelector("div"),
    views: [...section.querySelectorAll(".view")],
  }));
const source = panes.find(pane => pane.isSource);
let chosen = null;

const viewOf = pane => pane.views[pane.choice.selectedIndex];
const groupOf = pane => pane.choice.selectedOptions[0].dataset.group;
const matches = view => chosen ? [...view.querySelectorAll(`[data-at~="${chosen}"]`)] : [];

// From the top of what the pane shows.
const topOf = (pane, line) =>
  line.getBoundingClientRect().top - pane.window.getBoundingClientRect().top;
const isBelow = (pane, line) => topOf(pane, line) + line.offsetHeight > pane.window.clientHeight;

function reveal(pane, line) {
  if (topOf(pane, line) < 0 || isBelow(pane, line))
    pane.window.scrollTop += topOf(pane, line) - pane.window.clientHeight / 3;
}

// The pane that was clicked stays where it is.
function refresh(clicked) {
  for (const line of document.querySelectorAll(".lit")) line.classList.remove("lit");
  for (const pane of panes) {
    for (const view of pane.views) view.hidden = view !== viewOf(pane);
    const lines = matches(viewOf(pane));
    for (const line of lines) line.classList.add("lit");
    if (!pane.isSource)
      pane.count.value = chosen ? `${lines.length} line${lines.length === 1 ? "" : "s"}` : "";
    if (lines.length && pane !== clicked) reveal(pane, lines[0]);
  }
}

// Shows the optimised IR and the PTX of one file and architecture together.
function showGroup(group) {
  for (const pane of panes) {
    const index = [...pane.choice.options].findIndex(each => each.dataset.group === group);
    if (group && index >= 0) pane.choice.selectedIndex = index;
  }
}

function choose(line, clicked) {
  chosen = line.dataset.at.split(" ")[0];
  source.choice.selectedIndex = Number(chosen.split(":")[0]);
  // The line may belong to another file's kernels.
  const last = panes[panes.length - 1];
  if (panes.every(pane => pane.isSource || !matches(viewOf(pane)).length)) {
    const index = last.views.findIndex(view => matches(view).length);
    if (index >= 0) last.choice.selectedIndex = index;
    showGroup(groupOf(last));
  }
  refresh(clicked);
}

function onKey(pane, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && pane.isSource) {
    const lines = [...viewOf(pane).querySelectorAll("[data-at]")];
    const line = lines[lines.findIndex(each => each.dataset.at === chosen) + step];
    if (line) choose(line);
    event.preventDefault();
  } else if (event.key === "Enter") {
    for (const each of panes) {
      const lines = matches(viewOf(each));
      const line = lines.find(other => isBelow(each, other)) || lines[0];
      if (line) reveal(each, line);
    }
  }
}

for (const pane of panes) {
  pane.choice.addEventListener("change", () => {
    const index = pane.choice.selectedIndex;
    showGroup(groupOf(pane));
    pane.choice.selectedIndex = index;
    refresh();
  });
  pane.window.addEventListener("keydown", event => onKey(pane, event));
  pane.window.addEventListener("click", event => {
    const line = event.target.closest("[data-at]");
    if (line) choose(line, pane);
  });
}
showGroup(groupOf(panes[panes.length - 1]));
refresh();
for (const pane of panes) {
  const first = viewOf(pane).querySelector("[data-at]");
  if (first) reveal(pane, first);
}
)";

} // namespace cxo::page
