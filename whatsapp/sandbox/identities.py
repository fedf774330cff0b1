"""The ids by which the sandbox's WhatsApp knows a phone. They need no stored state."""

import re

from whatsapp import phones

# Outside São Paulo and Rio, Brazilian accounts mostly predate the ninth digit.
_OLDER_BRAZILIAN = re.compile(r"\+55[3-9][0-9]9[6-9][0-9]{7}")
_STRIDE, _OFFSET = 7919, 10**18


def wa_id(phone: str) -> str:
    if _OLDER_BRAZILIAN.fullmatch(phone):
        return phone[1:5] + phone[6:]
    if phone.startswith("+52") and len(phone) == 13:
        return "521" + phone[3:]
    if phone.startswith(("+225", "+229")) and len(phone) == 14:
        short = phone[:4] + phone[6:]  # An account from before the two extra digits.
        return (short if phones.address(short) == phone else phone)[1:]
    return phone[1:]


def user_id(phone: str) -> str:
    return f"{phones.country(phone) or 'ZZ'}.{int(phone) * _STRIDE + _OFFSET}"


def phone_of(user_id: str) -> str:
    """The phone behind a user id, or "" if the sandbox did not make that id."""
    digits = user_id[3:]
    if not (phones.is_user_id(user_id) and digits.isdigit()):
        return ""
    number, remainder = divmod(int(digits) - _OFFSET, _STRIDE)
    return f"+{number}" if number > 0 and not remainder else ""
