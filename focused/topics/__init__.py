"""Topic files, seed lists and label tables, read as people really save them."""

from focused.topics._addresses import split_addresses, to_address
from focused.topics._files import read_text, write_text
from focused.topics._labels import is_missing_label, read_labels
from focused.topics._seeds import read_seeds
from focused.topics._topic import Topic, accept_language, topic_from_dict, topic_to_dict
from focused.topics._topic_file import bundled_name, bundled_topics, load_topic, resolve_topics, write_topic
from focused.topics._values import check_window, parse_date, word_list

__all__ = [
    "Topic",
    "accept_language",
    "bundled_name",
    "bundled_topics",
    "check_window",
    "is_missing_label",
    "load_topic",
    "parse_date",
    "read_labels",
    "read_seeds",
    "read_text",
    "resolve_topics",
    "split_addresses",
    "to_address",
    "topic_from_dict",
    "topic_to_dict",
    "word_list",
    "write_text",
    "write_topic",
]
