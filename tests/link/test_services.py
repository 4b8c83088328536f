import pytest

from go2_policy.link.base import Reply
from go2_policy.link.services import mode_name


def test_a_good_answer_gives_the_mode():
    assert mode_name(Reply(0, '{"form":"0","name":"mcf"}')) == "mcf"
    assert mode_name(Reply(0, '{"form":"0","name":""}')) == ""


@pytest.mark.parametrize(
    "reply",
    [Reply(7006, '{"name":""}'), *(Reply(0, data) for data in ("", "{}", "[]", "null", '{"name":null}'))],
)
def test_a_failed_or_malformed_answer_is_not_taken_for_a_release(reply):
    assert mode_name(reply) is None
