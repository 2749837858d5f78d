"""The content words of a remark. Two remarks that share them are taken to be about the same thing."""

import re

from graph.text.prose import HAN

_STOP_WORD_LIST = """
    a an the it its this that these those them they we i you me our your my to of in on at by for with from as and or
    but so is are be was do does did not no don t s ll let lets use using used go keep just please actually instead
    all any after back here there now again more anymore one should must will would can never always make thing way
    stick switch change rather than ok okay yes also only still then what said earlier mind wrong like want need
"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_CHINESE_STOP_WORDS = re.compile(
    "我们|还是|不要|不用|不对|使用|改用|改成|改回|换成|换回|这个|那个|这样|那样|这里|应该|必须|统一|一律|决定|算了|直接|[用的了吧把就别要是都来做它再]"
)


def terms(text: str) -> frozenset[str]:
    words = (each for each in re.findall(r"[a-z\d]+", text.lower()) if each not in _STOP_WORDS)
    stems = (re.sub(r"(?<=...)(?:ing|ie[sd]|ed|es|s|e|y)$", "", each) for each in words)
    runs = re.findall(rf"[{HAN}]+", _CHINESE_STOP_WORDS.sub(" ", text))
    return frozenset([*stems, *(run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1)))])
