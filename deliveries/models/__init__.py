from deliveries.models.attempt import Attempt
from deliveries.models.conversation import Assignment, Attachment, SavedReply
from deliveries.models.delivery import Delivery, Run
from deliveries.models.event_result import EventResult
from deliveries.models.impact import Conversion, Forecast
from deliveries.models.inbox import Move, Reply, SetAside, Stray, Webhook
from deliveries.models.outside import OutsideMessage
from deliveries.models.workers import Alert, Allowance, Chore, Heartbeat, Pace

__all__ = [
    "Alert",
    "Allowance",
    "Assignment",
    "Attachment",
    "Attempt",
    "Chore",
    "Conversion",
    "Delivery",
    "EventResult",
    "Forecast",
    "Heartbeat",
    "Move",
    "OutsideMessage",
    "Pace",
    "Reply",
    "Run",
    "SavedReply",
    "SetAside",
    "Stray",
    "Webhook",
]
