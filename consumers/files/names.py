"""The usual names of columns and fields, the likeliest first."""

from collections.abc import Iterable, Sequence

from streamnb.errors import SettingsError

TEXT = (
    *("text", "message", "body", "content", "review", "comment", "tweet", "sentence", "sms"),
    *("message_text", "review_text", "comment_text", "tweet_text", "email_text", "msg"),
    *("utterance", "文本", "内容", "正文", "消息", "短信", "评论", "评价", "句子", "留言"),
    *("短信内容", "评论内容", "评价内容", "邮件内容", "消息内容", "文本内容"),
    *("內容", "評論", "訊息"),
)
LABEL = (
    *("label", "labels", "class", "category", "target", "intent", "sentiment", "is_spam"),
    *("标签", "类别", "分类", "情感", "意图", "標籤", "類別", "分類"),
)
ID = ("id", "message_id", "编号", "序号", "編號", "序號")


def plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def find(wanted: Iterable[str], names: Sequence[str]) -> int | None:
    """The place of the first wanted name that is there, in any letter case."""
    plain_names = list(map(plain, names))
    for name in wanted:
        if name in names:
            return names.index(name)
        if plain(name) in plain_names:
            return plain_names.index(plain(name))
    return None


def respelled(features: dict[str, int], known: set[str]) -> dict[str, int]:
    """Each name as it is already known, unless that would make two of them one."""
    spellings = {plain(name): name for name in sorted(known - {"text", *features})}
    return {
        name if name in known else spellings.pop(plain(name), name): at
        for name, at in features.items()
    }


def listed(names: Sequence[str], limit: int) -> str:
    return ", ".join(f"{name:.40}" for name in names[:limit]) + ", ..." * (len(names) > limit)


def missing(file: str, what: str, names: Sequence[str], way_out: str) -> SettingsError:
    return SettingsError(f"{file} has no {what} among {listed(names, 30)}; {way_out}")
