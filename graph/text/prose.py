"""Regular expressions that readers of prose share: CJK ranges, code fences and the ends of sentences."""

import re

# Ranges, for use inside the brackets of a character class.
HAN = r"\u4e00-\u9fff"  # the common Chinese characters
CJK_LETTERS = rf"\u3040-\u30ff\u3400-\u4dbf{HAN}\uac00-\ud7af"  # also kana, rarer Chinese characters and Hangul
FULL_WIDTH = r"\u3000-\u9fff\uff00-\uffef"  # Chinese and Japanese, with their punctuation

# What opens or closes a block of code in Markdown.
FENCE = "```|~~~"

# Each kind of text ends its sentences in its own way.
_NO_ABBREVIATION = r"(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)"
_CHINESE_END = "(?<=[。！？])"
# In a chat, a sentence may begin in lower case, and "1." begins a list.
CHAT_SENTENCE_END = re.compile(rf"(?<=[.!?]){_NO_ABBREVIATION}(?<!^\d\.)\s+|{_CHINESE_END}\s*")
# In a document, the next sentence begins with a capital or a quotation mark.
DOCUMENT_SENTENCE_END = re.compile(
    r"(?:(?<=[a-z\d)\"'”][.!?])|(?<=[A-Z]{2}[.!?]))(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.) (?=[A-Z\"“])|" + _CHINESE_END
)
# In unparsed Markdown, a blank line, a list item, a heading or a table row ends one too.
MARKDOWN_SENTENCE_END = re.compile(r"(?<=[。；！？])|(?<=[.!?])\s+|\n\s*\n|\n(?= *(?:[-*#|]|\d+\. ))")
