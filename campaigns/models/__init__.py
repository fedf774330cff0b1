from campaigns.models.campaign import Campaign
from campaigns.models.entry import Entry
from campaigns.models.event import Event
from campaigns.models.exclusion import Exclusion
from campaigns.models.join_link import Join, JoinLink
from campaigns.models.media import HeaderFile, Media, Upload
from campaigns.models.number import Number
from campaigns.models.policy import Policy, Price, TestRecipient
from campaigns.models.revision import Revision
from campaigns.models.template import Template

__all__ = [
    "Campaign",
    "Entry",
    "Event",
    "Exclusion",
    "HeaderFile",
    "Join",
    "JoinLink",
    "Media",
    "Number",
    "Policy",
    "Price",
    "Revision",
    "Template",
    "TestRecipient",
    "Upload",
]
