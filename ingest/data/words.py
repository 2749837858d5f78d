"""Identifiers and comments as words, and the words that schemas use by convention in English, Chinese and pinyin."""

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache

from graph.text.prose import HAN

Words = tuple[str, ...]

_HAN = rf"\u3400-\u4dbf{HAN}"
_WORD = re.compile(rf"[{_HAN}]|[A-Z]{{2,}}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z{_HAN}]+")
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "indices": "index"}
_PLURALS = (
    # `cookie` and `cookies` both become `cooky`, since no rule tells them from `city` and `cities`.
    (r"(?<=..)ies?$", "y"),
    (r"(?<=ss|sh|ch|.x)es$|(?<=[^aeo]us)es$", ""),
    (r"(?<=..[^sui])s$|(?<=menu|.sku|.spu)s$|(?<=^sku|^spu)s$", ""),
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What ends the name of a key. Markers of one family stand for each other.
MARKERS = {
    **dict.fromkeys(_words("id key sk fk pk ref uuid guid uid sid oid 主键 外键 标识 键 主鍵"), "id"),
    **dict.fromkeys(_words("code cd 编码 代码 码 編碼 代碼 bm dm bianma daima"), "code"),
    **dict.fromkeys(_words("no nr nbr sn 编号 号码 单号 号 編號 號碼 代號 號 bh hm dh h bianhao hao"), "no"),
    # `goods_num` is as often a quantity, and `track_number` a position.
    **dict.fromkeys(_words("num number"), "number"),
}
PINYIN_MARKERS = _words("bm dm bh hm dh h")
# Words that only happen to end as a marker does.
NO_KEYS = _words(
    "paid unpaid prepaid valid invalid void grid fluid liquid solid hybrid acid casino piano turkey unicode"
)

# What a table's name says about its place in a warehouse, and not about its rows.
LAYERS = _words(
    "dim fact fct ods dwd dws dwm dw ads stg staging raw src t tb tbl tab d f m sys base biz mst ref lkp lu"
)
STAGING = _words("ods stg staging raw src")
TABLE_ENDINGS = _words(
    "info master dim dimension table tbl tab base main list data header hdr lookup dict di df da full t"
    " 表 信息 主数据 档案 资料 维度 维表 主表 基础 基本 字典 列表 台账 資料 主檔 xx xxb jbxx zb b xinxi biao"
)
COPIES = _words("bak backup old tmp temp copy archive snapshot test 备份 临时")

# `cust` is short for `customer`, but `part` is not short for `partner`. Any other start of a word is only a hint.
SHORT_FORMS = _words(
    "acc acct addr adm app art attr auth cal cat cert cli comp conf cont corp cur curr cus cust dep dept dest dev"
    " dict dist div doc emp env equip fac grp inst inv lang loc mat mem ord org perm pos prod proj prov pub reg req"
    " res sec seg sess spec stu sub sup supp tran trans txn vend ver"
)

# A column that points at another row of its own table: in any table, and in a table of people.
ANCESTORS = _words("parent prev previous next root replyto inreplyto 父 父级 上级 上級 上一级 父节点 sj fj")
SUPERIORS = _words("manager mgr supervisor boss reportto mentor referrer referredby 主管 经理 领导 直属上级 推荐人")
PEOPLE = _words(
    "user employee emp staff person people member worker personnel customer client patient"
    " 用户 员工 人员 职员 会员 客户 yh yg ry"
)
ROLES = SUPERIORS | _words(
    "owner author creator modifier editor assignee reporter reviewer approver operator agent rep representative"
    " salesperson seller buyer sender recipient receiver clerk cashier driver lead head contact inspector"
    " 人 员 者"
)
# What ends a reference that has no marker: `created_by`, `ship_via`.
PREPOSITIONS = _words("by to via from")
# An id from somewhere else, whatever it is called.
FOREIGN = _words("external ext legacy old third remote outer out 外部 第三方 原 旧")
# Every table may have one of its own, so the word alone points nowhere.
GENERIC = _words(
    "type kind status state category class group level name title description value label flag row seq sequence line"
    " item record version sort rank position index serial detail log entry source object entity target"
    " 类型 状态 类别 分类 名称 等级 序 行 流水 记录 lx zt mc xh"
)
MEASURES = _words(
    "num max min count cnt qty quantity amount amt total sum avg price cost fee rate ratio percent pct score"
    " weight size length"
    " height width age duration year month day week hour minute second millisecond byte balance discount tax stock"
    " point 数量 金额 价格 单价 次数 总数 重量 年龄 时长 产量 sl je dj"
)
PRIVATE = _words(
    "name firstname lastname surname fullname nickname username login email mail phone mobile tel telephone fax"
    " address addr street city zip postal postcode ip birth birthday dob gender sex race ethnicity religion marital"
    " diagnosis disease salary wage income ssn passport iban card password passwd pwd pass secret token key hash salt"
    " pin otp credential cookie session note comment remark message"
    " 電話 手機 密碼 姓名 名字 昵称 账号 邮箱 电话 手机 地址 住址 生日 性别 民族 宗教 诊断"
    " 工资 薪 身份证 证件 卡号 密码 口令 密钥 令牌 备注"
    " xm xb sjh sjhm lxdh dz sfz sfzh mm bz lxr czr czy fzr cjr shr jbr"
)

# Times, by what they say about a row.
TIMES = _words("date time timestamp datetime day dt ds ts at on created 日期 时间 時間 rq sj")
CREATED = _words("create created creation inserted added registered signup 创建 录入 注册 建档 cjsj cjrq")
TOUCHED = _words(
    "update updated modified modify changed edited last etl load loaded sync synced ingested imported extracted"
    " 更新 修改 同步 加载 抽取 gxsj xgsj"
)
ATTRIBUTE_TIMES = _words(
    "birth birthday birthdate dob born expire expiry expiration expired due deadline valid effective until deleted"
    " 出生 生日 到期 过期 有效 生效 失效 截止 删除 csrq"
)


@lru_cache(maxsize=100_000)
def words_of(text: str) -> Words:
    """The singular, lower-case words. Each Chinese character is a word, since nothing marks where longer ones end."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return tuple(singular(word.lower()) for word in _WORD.findall(plain))


def singular(word: str) -> str:
    if word in _IRREGULAR or is_initials(word) or word in ("ods", "ads"):
        return _IRREGULAR.get(word, word)
    for ending, replacement in _PLURALS:
        if re.search(ending, word):
            return re.sub(ending, replacement, word)
    return word


def is_chinese(text: str) -> bool:
    return re.search(f"[{_HAN}]", text) is not None


def is_initials(word: str) -> bool:
    """Such as `khbh` for 客户编号."""
    return re.fullmatch("[b-df-hj-np-tw-z]+", word) is not None


def mentions(text: str, vocabulary: Set[str]) -> bool:
    words = words_of(text)
    runs = (words[start:end] for start in range(len(words)) for end in range(start + 1, start + 5))
    return any("".join(run) in vocabulary for run in runs)


@lru_cache(maxsize=100_000)
def in_pinyin(words: Words) -> tuple[str, str]:
    """In full, and as initials."""
    from pypinyin import Style, lazy_pinyin

    text = "".join(words)
    return "".join(lazy_pinyin(text)), "".join(lazy_pinyin(text, style=Style.FIRST_LETTER))


def same(one: Words, other: Words) -> bool:
    """Equal however they are divided, or one is the other's pinyin. Two Chinese names never meet through pinyin."""
    left, right = "".join(one), "".join(other)
    if left == right or left.isascii() == right.isascii():
        return left == right
    latin, chinese = (left, other) if left.isascii() else (right, one)
    return len(latin) > 1 and latin in in_pinyin(chinese)


def abbreviates(short: Words, long: Words) -> bool:
    """`cust` for `customer`, `dept` for `department`, `wo` for `work order`, `prod cat` for `product category`."""
    if len(short) == 1 and len(long) > 1:
        return short[0] == "".join(word[0] for word in long)
    pairs = zip(short, long, strict=False)
    return len(short) == len(long) and short != long and all(a == b or _shortens(a, b) for a, b in pairs)


def is_cut_short(short: Words, long: Words) -> bool:
    """Whether an abbreviation could as well be another word."""
    pairs = zip(short, long, strict=False)
    return len(short) == len(long) and any(a != b and b.startswith(a) and a not in SHORT_FORMS for a, b in pairs)


def _shortens(short: str, long: str) -> bool:
    if len(short) < 3 or len(long) < len(short) + 2 or short[0] != long[0] or is_initials(long):
        return False
    letters = iter(long)
    return long.startswith(short) or (not re.search("[aeiou]", short[2:]) and all(each in letters for each in short))
