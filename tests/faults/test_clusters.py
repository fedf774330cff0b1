from collections import Counter

from tests.fixtures.workspace import wait_for


def test_a_real_cluster_sends_and_resends_with_nobody_watching(rig):
    rig = rig(people=20)
    workspace, sandbox = rig.workspace, rig.sandbox
    sandbox.withhold(*rig.phones[:3])
    rig.listen()
    cluster = workspace.start("qcluster")
    rig.launch()

    def report_once(outcome, count):
        def report():
            found = workspace.json("campaign", "report", "sale", "--json")
            return (
                found["outcomes"][outcome] == count and not found["outcomes"]["accepted"] and found
            )

        return wait_for(report, f"{count} {outcome}")

    assert report_once("retry_scheduled", 3)["outcomes"]["delivered"] == 17
    # A day passes for the three.
    workspace.python(
        "from datetime import timedelta; from django.db.models import F; day = timedelta(days=1)\n"
        "Contact.objects.update(last_withheld_at=F('last_withheld_at') - day)\n"
        "Delivery.objects.update(due_at=F('due_at') - day, withheld_at=F('withheld_at') - day)"
    )
    assert report_once("delivered", 20)["recovered"] == 3
    assert len(sandbox.requests) == 23
    cluster.terminate()
    assert cluster.wait() == 0


def test_clusters_on_several_hosts_share_one_rate_and_one_cap(postgresql, rig, tmp_path):
    rig = rig(people=400, rate=50)
    workspace, sandbox = rig.workspace, rig.sandbox
    other = sandbox.add_number()
    workspace.run(
        "connect", *sandbox.connect_arguments(other), "--rate", 50, **sandbox.secrets(other)
    )
    workspace.run(
        *("campaign", "create", "rival", "--template", "hello", "--tag", "all"),
        *("--number", other.phone_number_id),
    )
    key = workspace.python("from django.conf import settings; print(settings.SECRET_KEY)")
    for host in range(3):
        workspace.start("qcluster", REPRISE_HOME=tmp_path / f"host-{host}", SECRET_KEY=key)
    wait_for(lambda: workspace.python("print(Heartbeat.objects.count())") == "3", "three clusters")
    # Both at one stroke, so that the two race for each person.
    workspace.python(
        "from django.db import transaction; from deliveries.runs import actions\n"
        "with transaction.atomic():\n"
        "    for campaign in Campaign.objects.all(): actions.launch(campaign, 'tests')"
    )
    rig.wait_for_sends(400)
    outcomes = rig.finish()

    assert sorted(request.to for request in sandbox.requests) == rig.phones
    assert Counter(outcomes.values()) == {"accepted": 400, "queued": 400}
    for number in (sandbox.number, other):
        ticks = [r.tick for r in sandbox.requests if r.number_id == number.phone_number_id]
        # A busy machine can only make this slower.
        assert not ticks or max(ticks) - min(ticks) >= (len(ticks) - 1) / 50 - 1
