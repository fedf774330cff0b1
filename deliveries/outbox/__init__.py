"""Our own webhooks: their endpoints, what each event says, and the workers' part in sending it."""
