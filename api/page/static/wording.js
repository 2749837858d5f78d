// The service words its advice for the command line. This puts it in the page's terms.

const TERMS = [
  [/; set LOREBASE_TOKEN.*/, ""],
  [/; (raise --depth|--depth evidence has all of it)/, ""],
  [/raise --limit/, "choose “Show more”"],
  [/pass (an earlier|a later) --known-at/, "choose $1 “Known at”"],
  [/pass (an earlier|a later) --at/, "choose $1 “Valid at”"],
  [/^--known-at takes/, "“Known at” takes"],
  [/with --at (\w+)/, "with “Valid at” set to $1"],
  [/\(or pass --repo\)|, or pass --repo/, "(choose a scope)"],
  [/needs --repo/, "needs its own scope"],
  [/; (run: lorebase index|index a commit of that time with).*/, "; it has to be indexed first"],
  [/; see `lorebase index --blame N`/, ""],
  [/`lorebase history[^`]*`/, "its history"],
  [/`lorebase review (list|show)[^`]*`/, "the queue"],
  [/`lorebase browse`/, "the search"],
  [/take it back with `lorebase retract` or `lorebase undo`/, "retract or undo it on its card"],
  [/decide it with `lorebase review`, or reverse it with `lorebase undo`/, "decide it in the queue"],
  [/^(the body|edits\.\d+|operations\.\d+\.\w+)[.:] ?/, ""],
  [/; (for `\w+` you may mean .*)?a valid form is \{.*/s, ""],
];

export function inPageTerms(message) {
  return TERMS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
}
