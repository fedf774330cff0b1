"""A worker's part in sending webhooks. It starts turns and records them, and never waits on one."""

from datetime import datetime

from core.outbox import queue
from core.outbox.models import Endpoint, OutboxEvent
from core.outbox.posting import PostingThread
from core.refusals import Refusal
from deliveries.outbox import endpoints, payloads


class Dispatcher:
    def __init__(self) -> None:
        self._turns: dict[PostingThread, tuple[Endpoint, list[OutboxEvent]]] = {}

    @property
    def outstanding(self) -> int:
        return len(self._turns)

    def start_turns(self, now: datetime) -> bool:
        """Each endpoint has threads of its own, so a slow one holds up no other."""
        found = False
        for endpoint, events in queue.lease_due(now):
            try:
                secrets = endpoints.secrets_of(endpoint, now)
            except Refusal as refusal:
                queue.switch_off(Endpoint.objects.filter(pk=endpoint.pk), str(refusal), now)
                queue.release(endpoint)
                continue
            if going := payloads.prepare(events, now):
                turn = PostingThread(
                    endpoint.url, secrets, [queue.as_post(event) for event in going]
                )
                turn.start()
                self._turns[turn] = endpoint, going
            else:
                queue.release(endpoint)
            found |= bool(going) or any(event.due_at != now for event in events)
        return found

    def record_turns(self, now: datetime) -> bool:
        ended = [turn for turn in self._turns if not turn.is_alive()]
        for turn in ended:
            # If this cannot be written, the lease runs out and the events go again.
            endpoint, events = self._turns.pop(turn)
            tried = [event for event in events if event.webhook_id in turn.answers]
            queue.record(endpoint, {one: turn.answers[one.webhook_id] for one in tried}, now)
        return bool(ended)
