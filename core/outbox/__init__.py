"""Events that wait to be posted to other systems, as Standard Webhooks."""
