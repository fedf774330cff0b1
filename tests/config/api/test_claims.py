from campaigns.claims import claim_text


def test_claims_are_a_round_of_the_proof(shop, sandbox, api):
    _, withheld = shop.people(2)
    sandbox.withhold(withheld.phone)
    sale = shop.launch()
    shop.run()
    sandbox.person(withheld.phone).write(claim_text(sale))
    shop.run()

    rounds = api.get(f"campaigns/{sale.slug}/proof")["rounds"]
    assert [(one["name"], one["sent"], one["delivered"]) for one in rounds] == [
        ("first", 2, 1),
        ("claim", 1, 1),
    ]
