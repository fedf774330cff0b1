"""Whether a campaign, and each round of retries, paid: clicks, conversions and the holdout."""
